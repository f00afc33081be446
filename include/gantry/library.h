/* The vendor libraries that Gantry opens at run time.
 *
 * The copy used is the one that GANTRY_<NAME>_LIBRARY names, else the one that the process has
 * already loaded, else the newest on the search path. It is never unloaded. A failure to find one
 * is not remembered. All calls are thread-safe. */
#ifndef GANTRY_LIBRARY_H
#define GANTRY_LIBRARY_H

#include <gantry/status.h>

GANTRY_BEGIN_DECLS

typedef enum {
    GANTRY_LIBRARY_CUDA = 0, /* the driver */
    GANTRY_LIBRARY_CUDART = 1,
    GANTRY_LIBRARY_NVML = 2,
    GANTRY_LIBRARY_CUBLAS = 3,
    GANTRY_LIBRARY_CUBLASLT = 4,
    GANTRY_LIBRARY_CUDNN = 5,
    GANTRY_LIBRARY_NCCL = 6,
    GANTRY_LIBRARY_HIP = 7,
    GANTRY_LIBRARY_HSA = 8,
    GANTRY_LIBRARY_UCX = 9,
    GANTRY_LIBRARY_PMIX = 10,
} gantry_library;

/* Such as "cuBLAS". NULL for a value past the last, so that the libraries can be walked. */
GANTRY_API const char *gantry_library_name(gantry_library library);

/* Opens the library and gives its file. On failure the message lists what was tried. */
GANTRY_API gantry_status gantry_library_path(gantry_library library, const char **out);

/* Opens the library and gives a symbol of that very copy. Spell out the version suffix. */
GANTRY_API gantry_status gantry_library_symbol(gantry_library library, const char *name,
                                               void **out);

typedef struct {
    uint32_t size;
    uint32_t major, minor, patch;
    char text[64]; /* as the vendor writes it, such as "13.0" or "2.28.9" */
} gantry_library_version_info;

/* Opens the library and asks it; only NVML needs a GPU's driver for that. For GANTRY_LIBRARY_CUDA
 * it is the newest CUDA that the driver supports. HSA gives GANTRY_ERR_NOT_SUPPORTED. Set out->size
 * first. */
GANTRY_API gantry_status gantry_library_version(gantry_library library,
                                                gantry_library_version_info *out);

GANTRY_END_DECLS

#endif
