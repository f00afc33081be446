#include "fakes/cuda/driver.h"

#include <stdarg.h>

_Static_assert((int)FAKE_CUDA_PAGEABLE_COPIES == (int)GPU_FORBID_PAGEABLE_COPIES &&
                   (int)FAKE_CUDA_UNPINNED_WRITES == (int)GPU_FORBID_UNPINNED_WRITES &&
                   (int)FAKE_CUDA_NULL_STREAM == (int)GPU_FORBID_NULL_STREAM &&
                   (int)FAKE_CUDA_ALL_CALLS == (int)GPU_FORBID_ALL_CALLS,
               "the flags pass through");

gantry_cu_context fake_cuda_use_device(int device)
{
    gantry_cu_context context;
    int code;

    if ((code = cuInit(0)) || (code = cuDevicePrimaryCtxRetain(&context, device)) ||
        (code = cuCtxSetCurrent(context)))
        gpu_violation("cannot use device %d: error %d", device, code);
    return context;
}

void fake_cuda_read(void *to, const void *address, size_t bytes)
{
    gpu_kernel_read(to, (uintptr_t)address, bytes);
}

void fake_cuda_write(void *address, const void *from, size_t bytes)
{
    gpu_kernel_write((uintptr_t)address, from, bytes);
}

uint64_t fake_cuda_load64(const void *address)
{
    uint64_t value;

    fake_cuda_read(&value, address, sizeof(value));
    return value;
}

void fake_cuda_store64(void *address, uint64_t value)
{
    fake_cuda_write(address, &value, sizeof(value));
}

uint64_t fake_cuda_add64(void *address, uint64_t value)
{
    return gpu_kernel_add((uintptr_t)address, value);
}

bool fake_cuda_is_device_memory(const void *address, size_t bytes)
{
    return gpu_is_device_memory((uintptr_t)address, bytes);
}

void fake_cuda_hold_streams(bool held)
{
    gpu_hold(held);
}

void fake_cuda_drain(void)
{
    gpu_wait_owner(NULL);
}

void fake_cuda_set_sticky_error(int code)
{
    gpu_set_sticky_error(code);
}

void fake_cuda_fail(const char *function, unsigned nth, int code)
{
    gpu_fail(function, nth, code);
}

size_t fake_cuda_calls(const char *function)
{
    return gpu_calls(function);
}

void fake_cuda_forbid(unsigned flags)
{
    gpu_forbid(flags);
}

struct fake_cuda_counts fake_cuda_live(void)
{
    struct gpu_counts model = gpu_live();
    struct fake_cuda_counts counts = {
        .streams = model.streams,
        .queued = model.queued,
        .allocations = model.allocations,
        .bytes = model.bytes,
        .registrations = model.registrations,
        .handles = model.handles,
        .reservations = model.reservations,
        .mappings = model.mappings,
    };

    driver_count_contexts(&counts);
    return counts;
}

int fake_cuda_count_call(const char *function)
{
    return gpu_call(function);
}

int fake_cuda_unsafe_call(void)
{
    return gpu_capture_unsafe_call();
}

void fake_cuda_violation(const char *format, ...)
{
    char text[400];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    gpu_violation("%s", text);
}
