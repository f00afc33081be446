/* Whether a GPU is well, and if not, what is to be done.
 *
 *     for (gantry_health_topic topic = 0; gantry_health_topic_name(topic); topic++) {
 *         gantry_health_verdict verdict = { .size = sizeof(verdict) };
 *
 *         GANTRY_CHECK(gantry_health_judge(snapshot, gpu, topic, &verdict));
 *         if (verdict.level >= GANTRY_HEALTH_WARNING)
 *             printf("%s. %s\n", verdict.detail, verdict.advice);
 *     }
 *
 * A verdict depends on the snapshot alone, so a recording is judged as its host would have been.
 * All calls are thread-safe, and none reaches the driver. */
#ifndef GANTRY_HEALTH_H
#define GANTRY_HEALTH_H

#include <gantry/device.h>

GANTRY_BEGIN_DECLS

typedef enum {
    GANTRY_HEALTH_STATE = 0,    /* lost, hung, or waiting for a reset */
    GANTRY_HEALTH_ECC = 1,      /* uncorrected errors since the driver was loaded */
    GANTRY_HEALTH_REMAP = 2,    /* row remaps and page retirements, pending or failed */
    GANTRY_HEALTH_THROTTLE = 3, /* clocks held down by heat or by the power supply */
    GANTRY_HEALTH_PCIE = 4,     /* a link that is narrower or slower than it could be */
    GANTRY_HEALTH_NVLINK = 5,   /* links that are down where those of like GPUs are up */
    GANTRY_HEALTH_FABRIC = 6,   /* registration with the NVSwitch fabric */
    GANTRY_HEALTH_XID = 7,      /* driver events that a program's own bug does not explain */
} gantry_health_topic;

/* Such as "ecc". NULL for a value past the last, so that the topics can be walked from 0. */
GANTRY_API const char *gantry_health_topic_name(gantry_health_topic topic);

/* In rising order of concern. */
typedef enum {
    GANTRY_HEALTH_UNKNOWN = 0, /* the topic does not apply, or the snapshot lacks the readings */
    GANTRY_HEALTH_OK = 1,
    GANTRY_HEALTH_WARNING = 2, /* it works, but slower or less safely than it should */
    GANTRY_HEALTH_FAILURE = 3, /* do not give it work */
} gantry_health_level;

typedef struct {
    uint32_t size;
    gantry_health_level level;
    char detail[256]; /* what was seen, or why nothing could be */
    char advice[256]; /* what to do about a warning or failure; otherwise "" */
} gantry_health_verdict;

/* `gpu` is one of the snapshot's, whose other GPUs serve for comparison. Set out->size first. */
GANTRY_API gantry_status gantry_health_judge(const gantry_snapshot *snapshot,
                                             const gantry_item *gpu, gantry_health_topic topic,
                                             gantry_health_verdict *out);

/* The fields that verdicts read, and the driver's version, for gantry_snapshot_opts: far quicker
 * to take than all. */
GANTRY_API const gantry_field *gantry_health_fields(uint32_t *count);

GANTRY_END_DECLS

#endif
