#include "fakes/cuda/library_handle.h"

/* Handles are never freed, so that a use after destroy can be told. */
static _Atomic(struct library_handle *) handles;
static atomic_size_t live;

struct library_handle *library_handle_create(void)
{
    struct library_handle *handle;
    unsigned long long id;

    if (cuCtxGetId(NULL, &id) || fake_cuda_unsafe_call() || !(handle = calloc(1, sizeof(*handle))))
        return NULL;
    handle->maker = &handles;
    handle->context_id = id;
    handle->next = atomic_exchange_explicit(&handles, handle, memory_order_relaxed);
    atomic_fetch_add_explicit(&live, 1, memory_order_relaxed);
    return handle;
}

struct library_handle *library_handle_use(void *pointer)
{
    struct library_handle *handle = pointer;
    unsigned long long id;

    if (!handle || handle->maker != &handles)
        fake_cuda_violation("%p is not a handle of this copy of the library", pointer);
    if (handle->destroyed)
        fake_cuda_violation("handle %p was destroyed", pointer);
    if (cuCtxGetId(NULL, &id) || id != handle->context_id)
        fake_cuda_violation("handle %p belongs to a context that is dead or not current", pointer);
    return handle;
}

void library_handle_destroy(void *handle)
{
    library_handle_use(handle)->destroyed = true;
    atomic_fetch_sub_explicit(&live, 1, memory_order_relaxed);
    cuCtxSynchronize();
}

void library_handle_set_stream(void *handle, gantry_cu_stream stream)
{
    int capture;

    library_handle_use(handle)->stream = stream;
    cuStreamIsCapturing(stream, &capture);
}

size_t library_handle_count(void)
{
    return atomic_load(&live);
}
