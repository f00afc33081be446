#include "fakes/cuda/library_handle.h"
#include "fakes/cudnn/fake_cudnn.h"
#include "util/clock.h"

enum {
    NOT_INITIALIZED = 1001,
    BAD_PARAM = 2000
};

int cudnnGetProperty(int part, int *out)
{
    static const int version[] = { 9, 19, 4 };

    LIBRARY_ENTER();
    if (part < 0 || part > 2)
        return BAD_PARAM;
    *out = version[part];
    return 0;
}

const char *cudnnGetErrorString(int code)
{
    return code == NOT_INITIALIZED ? "CUDNN_STATUS_NOT_INITIALIZED" : "CUDNN_STATUS_INTERNAL_ERROR";
}

static void start_library(void)
{
    enum {
        COLD,
        STARTING,
        STARTED
    };
    static atomic_int state;
    int before = COLD;

    if (atomic_compare_exchange_strong(&state, &before, STARTING)) {
        gantry_sleep_ns(5 * GANTRY_NS_PER_MS);
        atomic_store(&state, STARTED);
    } else if (before == STARTING) {
        fake_cuda_violation("a second create runs beside the process's first");
    }
}

int cudnnCreate(gantry_cudnn_handle *out)
{
    LIBRARY_ENTER();
    start_library();
    return (*out = (gantry_cudnn_handle)library_handle_create()) ? 0 : NOT_INITIALIZED;
}

int cudnnDestroy(gantry_cudnn_handle handle)
{
    LIBRARY_ENTER();
    library_handle_destroy(handle);
    return 0;
}

int cudnnSetStream(gantry_cudnn_handle handle, gantry_cu_stream stream)
{
    LIBRARY_ENTER();
    library_handle_set_stream(handle, stream);
    return 0;
}

gantry_cu_stream fake_cudnn_use(gantry_cudnn_handle handle)
{
    gantry_cu_stream stream = library_handle_use(handle)->stream;

    library_handle_set_stream(handle, stream);
    return stream;
}

size_t fake_cudnn_live(void)
{
    return library_handle_count();
}
