#include "fakes/cublas/fake_cublas.h"
#include "fakes/cuda/library_handle.h"

enum {
    NOT_INITIALIZED = 1,
    INVALID_VALUE = 7
};
enum {
    POINTER_MODE,
    MATH_MODE,
    ATOMICS_MODE,
    SM_COUNT,
    SPECIAL_VALUES,
    MANTISSA_CONTROL,
    MANTISSA_BITS,
    MANTISSA_OFFSET,
    MANTISSA_POINTER
};

int cublasGetProperty(int part, int *out)
{
    static const int version[] = { 13, 1, 2 };

    LIBRARY_ENTER();
    if (part < 0 || part > 2)
        return INVALID_VALUE;
    *out = version[part];
    return 0;
}

const char *cublasGetStatusName(int code)
{
    return code == 1   ? "CUBLAS_STATUS_NOT_INITIALIZED"
           : code == 3 ? "CUBLAS_STATUS_ALLOC_FAILED"
           : code == 7 ? "CUBLAS_STATUS_INVALID_VALUE"
                       : "CUBLAS_STATUS_INTERNAL_ERROR";
}

int cublasCreate_v2(gantry_cublas_handle *out)
{
    LIBRARY_ENTER();
    return (*out = (gantry_cublas_handle)library_handle_create()) ? 0 : NOT_INITIALIZED;
}

int cublasDestroy_v2(gantry_cublas_handle handle)
{
    LIBRARY_ENTER();
    library_handle_destroy(handle);
    return 0;
}

int cublasSetStream_v2(gantry_cublas_handle handle, gantry_cu_stream stream)
{
    LIBRARY_ENTER();
    library_handle_set_stream(handle, stream);

    struct library_handle *state = library_handle_use(handle);

    state->workspace = NULL;
    state->workspace_bytes = 0;
    return 0;
}

int cublasSetWorkspace_v2(gantry_cublas_handle handle, void *workspace, size_t bytes)
{
    LIBRARY_ENTER();

    struct library_handle *state = library_handle_use(handle);

    if ((uintptr_t)workspace % 256)
        return INVALID_VALUE;
    state->workspace = workspace;
    state->workspace_bytes = bytes;
    return 0;
}

#define SETTER(name, type, mode, usual)                                      \
    int name(gantry_cublas_handle handle, type value)                        \
    {                                                                        \
        LIBRARY_ENTER();                                                     \
        library_handle_use(handle)->modes[mode] = (intptr_t)value ^ (usual); \
        return 0;                                                            \
    }

/* cublasSetEmulationStrategy is left out, so that one optional symbol is missing. */
SETTER(cublasSetPointerMode_v2, int, POINTER_MODE, 0)
SETTER(cublasSetMathMode, int, MATH_MODE, 0)
SETTER(cublasSetAtomicsMode, int, ATOMICS_MODE, 0)
SETTER(cublasSetSmCountTarget, int, SM_COUNT, 0)
SETTER(cublasSetEmulationSpecialValuesSupport, int, SPECIAL_VALUES, 0xffff)
SETTER(cublasSetFixedPointEmulationMantissaControl, int, MANTISSA_CONTROL, 0)
SETTER(cublasSetFixedPointEmulationMaxMantissaBitCount, int, MANTISSA_BITS, 0)
SETTER(cublasSetFixedPointEmulationMantissaBitOffset, int, MANTISSA_OFFSET, 0)
SETTER(cublasSetFixedPointEmulationMantissaBitCountPointer, int *, MANTISSA_POINTER, 0)

struct fake_cublas_state fake_cublas_use(gantry_cublas_handle handle)
{
    const struct library_handle *state = library_handle_use(handle);
    intptr_t modes = 0;

    library_handle_set_stream(handle, state->stream);
    if (state->workspace_bytes &&
        !fake_cuda_is_device_memory(state->workspace, state->workspace_bytes))
        fake_cuda_violation("the workspace at %p is not live device memory", state->workspace);
    for (size_t i = 0; i < GANTRY_LENGTH(state->modes); i++)
        modes |= state->modes[i];
    return (struct fake_cublas_state){ state->stream, state->workspace, state->workspace_bytes,
                                       modes == 0 };
}

size_t fake_cublas_live(void)
{
    return library_handle_count();
}
