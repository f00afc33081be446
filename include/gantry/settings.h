/* The environment variables that Gantry reads. All are read once, when the first is needed. */
#ifndef GANTRY_SETTINGS_H
#define GANTRY_SETTINGS_H

#include <gantry/status.h>

GANTRY_BEGIN_DECLS

/* The strings live as long as the process. */
typedef struct {
    uint32_t size;
    uint32_t is_set; /* whether `value` came from the environment */
    const char *name;
    const char *value;         /* what is in force; "" for none */
    const char *default_value; /* "" for none */
    const char *help;
    const char *problem; /* why the value is refused, or NULL */
    const char *accepts; /* such as "auto|shm|ucx" or "yes or no"; "" for any text */
} gantry_setting_info;

GANTRY_API size_t gantry_setting_count(void);

/* Set out->size first. */
GANTRY_API gantry_status gantry_setting_describe(size_t index, gantry_setting_info *out);

/* Fails if a setting has a bad value (invalid argument), or else if the environment has a GANTRY_
 * variable that is no setting (not found). The message names each, and the nearest real name. */
GANTRY_API gantry_status gantry_settings_check(void);

GANTRY_END_DECLS

#endif
