#include <gantry/handles.h>

GANTRY_API gantry_status plugin_get(void);

gantry_status plugin_get(void)
{
    struct cublasContext *handle;

    return gantry_cublas_get(NULL, NULL, &handle);
}
