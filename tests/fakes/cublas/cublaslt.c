#include "fakes/cublas/fake_cublas.h"
#include "fakes/cuda/library_handle.h"

enum {
    NOT_INITIALIZED = 1,
    INVALID_VALUE = 7
};

int cublasLtGetProperty(int part, int *out)
{
    static const int version[] = { 13, 1, 3 };

    LIBRARY_ENTER();
    if (part < 0 || part > 2)
        return INVALID_VALUE;
    *out = version[part];
    return 0;
}

int cublasLtCreate(gantry_cublaslt_handle *out)
{
    LIBRARY_ENTER();
    return (*out = (gantry_cublaslt_handle)library_handle_create()) ? 0 : NOT_INITIALIZED;
}

int cublasLtDestroy(gantry_cublaslt_handle handle)
{
    LIBRARY_ENTER();
    library_handle_destroy(handle);
    return 0;
}

void fake_cublaslt_use(gantry_cublaslt_handle handle)
{
    library_handle_use(handle);
}

size_t fake_cublaslt_live(void)
{
    return library_handle_count();
}
