#include "vendor.h"

#include <gantry/check.h>

struct vendor vendor;

#define AS_LOOKUP(library, name, parameters) \
    GANTRY_CHECK(gantry_library_symbol(GANTRY_LIBRARY_##library, #name, (void **)&vendor.name));

gantry_status vendor_load(void)
{
    VENDOR_CALLS(AS_LOOKUP)
    return GANTRY_OK;
}
