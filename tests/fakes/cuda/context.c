#include "fakes/cuda/driver.h"

#include <pthread.h>

#define MAGIC 0xc0de27u

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st primaries[GPU_MAX_DEVICES], *created;
static _Thread_local gantry_cu_context stack[32];
static _Thread_local size_t depth;

static gantry_cu_context top(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static unsigned long long id_of(gantry_cu_context context)
{
    if (context->magic != MAGIC)
        gpu_violation("%p is not a context", (void *)context);
    return atomic_load(&context->id);
}

static void check_alive(gantry_cu_context context)
{
    if (!id_of(context))
        gpu_violation("context %p was destroyed", (void *)context);
}

static void activate(gantry_cu_context context)
{
    static unsigned long long latest;

    context->default_stream = gpu_stream_create(context, context->device, GPU_STREAM_DEFAULT);
    atomic_store(&context->id, ++latest);
}

static void deactivate(gantry_cu_context context)
{
    if (atomic_exchange(&context->id, 0))
        gpu_destroy_owner(context);
}

int driver_current(gantry_cu_context *out)
{
    if (!(*out = top()))
        return GPU_INVALID_CONTEXT;
    return id_of(*out) ? gpu_sticky_error() : GPU_CONTEXT_IS_DESTROYED;
}

void driver_count_contexts(struct fake_cuda_counts *counts)
{
    pthread_mutex_lock(&mutex);
    for (gantry_cu_context context = created; context; context = context->next)
        counts->contexts += id_of(context) != 0;
    for (size_t i = 0; i < GANTRY_LENGTH(primaries); i++)
        counts->primary_retains += primaries[i].retains;
    pthread_mutex_unlock(&mutex);
}

int cuDevicePrimaryCtxRetain(gantry_cu_context *out, int device)
{
    ENTER();
    NEED(out);
    NEED_DEVICE(device);

    gantry_cu_context context = &primaries[device];

    pthread_mutex_lock(&mutex);
    if (!context->magic)
        *context = (struct CUctx_st){ .magic = MAGIC, .device = device, .primary = true };
    if (!id_of(context))
        activate(context);
    context->retains++;
    pthread_mutex_unlock(&mutex);
    *out = context;
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    ENTER();
    NEED_DEVICE(device);
    pthread_mutex_lock(&mutex);
    if (!primaries[device].retains)
        gpu_violation("device %d's primary context is released more often than retained", device);
    if (--primaries[device].retains == 0)
        deactivate(&primaries[device]);
    pthread_mutex_unlock(&mutex);
    return 0;
}

int cuDevicePrimaryCtxReset_v2(int device)
{
    ENTER();
    NEED_DEVICE(device);
    pthread_mutex_lock(&mutex);
    deactivate(&primaries[device]);
    pthread_mutex_unlock(&mutex);
    return 0;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active)
{
    ENTER();
    NEED(flags && active);
    NEED_DEVICE(device);
    pthread_mutex_lock(&mutex);
    *flags = 0;
    *active = atomic_load(&primaries[device].id) != 0;
    pthread_mutex_unlock(&mutex);
    return 0;
}

/* A primary context may be made current while it is reset: its address stays valid. */
static void push(gantry_cu_context context)
{
    if (!id_of(context) && !context->primary)
        check_alive(context);
    if (depth == GANTRY_LENGTH(stack))
        gpu_violation("contexts are pushed and never popped");
    stack[depth++] = context;
}

int cuCtxCreate_v2(gantry_cu_context *out, unsigned flags, int device)
{
    ENTER();
    NEED(out && flags <= 0xff);
    NEED_DEVICE(device);

    gantry_cu_context context = malloc(sizeof(*context));

    if (!context)
        return GPU_OUT_OF_MEMORY;
    pthread_mutex_lock(&mutex);
    *context = (struct CUctx_st){ .magic = MAGIC, .device = device, .next = created };
    activate(created = context);
    pthread_mutex_unlock(&mutex);
    push(*out = context);
    return 0;
}

int cuCtxDestroy_v2(gantry_cu_context context)
{
    ENTER();
    NEED(context);
    check_alive(context);
    if (context->primary)
        return GPU_INVALID_CONTEXT;
    deactivate(context);
    depth -= top() == context;
    return 0;
}

int cuCtxSetLimit(int limit, size_t value)
{
    ENTER_CONTEXT(context);
    (void)value;
    if (context->primary)
        gpu_violation("limit %d of the application's context is changed", limit);
    return 0;
}

int cuCtxGetCurrent(gantry_cu_context *out)
{
    ENTER();
    NEED(out);
    *out = top();
    return 0;
}

int cuCtxSetCurrent(gantry_cu_context context)
{
    ENTER();
    depth -= depth > 0;
    if (context)
        push(context);
    return 0;
}

int cuCtxPushCurrent_v2(gantry_cu_context context)
{
    ENTER();
    NEED(context);
    push(context);
    return 0;
}

int cuCtxPopCurrent_v2(gantry_cu_context *out)
{
    ENTER();
    if (!depth)
        return GPU_INVALID_CONTEXT;
    if (out)
        *out = top();
    depth--;
    return 0;
}

int cuCtxGetDevice(int *out)
{
    ENTER();
    NEED(out);
    if (!top())
        return GPU_INVALID_CONTEXT;
    if (!id_of(top()) && !top()->primary)
        return GPU_CONTEXT_IS_DESTROYED;
    *out = top()->device;
    return 0;
}

int cuCtxGetId(gantry_cu_context context, unsigned long long *out)
{
    ENTER();
    NEED(out);
    if (context && context != top())
        check_alive(context);
    if (!context && !(context = top()))
        return GPU_INVALID_CONTEXT;

    unsigned long long id = id_of(context);

    if (!id)
        return GPU_CONTEXT_IS_DESTROYED;
    *out = id;
    return 0;
}

int cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER_CONTEXT(context);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return 0;
}

int cuCtxSynchronize(void)
{
    ENTER_CONTEXT(context);
    return gpu_wait_owner(context);
}
