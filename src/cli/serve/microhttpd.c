#include "cli/serve/microhttpd.h"

#include "cli/command.h"

#include <dlfcn.h>
#include <string.h>

#define SONAME "libmicrohttpd.so.12"
#define AS_NAME(name) "MHD_" #name,

struct serve_mhd serve_mhd;

bool serve_mhd_load(void)
{
    static const char *const names[] = { SERVE_MHD_FUNCTIONS(AS_NAME) };
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL), *functions[GANTRY_LENGTH(names)];

    for (size_t i = 0; i < GANTRY_LENGTH(names); i++) {
        if (!library || !(functions[i] = dlsym(library, names[i]))) {
            cli_warn("serving needs libmicrohttpd: %s", dlerror());
            return false;
        }
    }
    memcpy(&serve_mhd, functions, sizeof(serve_mhd));
    return true;
}
