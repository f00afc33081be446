#include <gantry/version.h>

const char *gantry_version(void)
{
    return GANTRY_VERSION_TEXT;
}
