#include "handle/item.h"

#include "base/log.h"
#include "util/text.h"
#include "vendor/cublas.h"
#include "vendor/cudnn.h"

#include <pthread.h>

const char *gantry_item_name(enum gantry_item_kind kind)
{
    static const char *const names[GANTRY_ITEM_KINDS] = {
        [GANTRY_ITEM_CUBLAS] = "cuBLAS handle",
        [GANTRY_ITEM_CUBLASLT] = "cuBLASLt handle",
        [GANTRY_ITEM_CUDNN] = "cuDNN handle",
        [GANTRY_ITEM_WORKSPACE] = "workspace",
    };

    return names[kind];
}

gantry_status gantry_recipe_read(uint64_t bytes, const gantry_allocator *allocator,
                                 struct gantry_recipe *out)
{
    if (!allocator->allocate != !allocator->release)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           "an allocator needs both `allocate` and `release`");
    *out = (struct gantry_recipe){ .bytes = bytes };
    if (allocator->allocate)
        out->allocator = *allocator;
    return GANTRY_OK;
}

static gantry_status create_cublas(void **out)
{
    const struct gantry_cublas *cublas;
    gantry_cublas_handle handle;

    GANTRY_CHECK(gantry_cublas_load(&cublas));
    GANTRY_CHECK_CUBLAS(cublas->cublasCreate_v2(&handle));
    *out = handle;
    return GANTRY_OK;
}

static gantry_status create_cublaslt(void **out)
{
    const struct gantry_cublaslt *lt;
    gantry_cublaslt_handle handle;

    GANTRY_CHECK(gantry_cublaslt_load(&lt));
    GANTRY_CHECK(gantry_library_status(GANTRY_LIBRARY_CUBLASLT, lt->cublasLtCreate(&handle),
                                       "cublasLtCreate", __FILE__, __LINE__));
    *out = handle;
    return GANTRY_OK;
}

/* One at a time: NVIDIA advises that a process's first create run on its own. */
static gantry_status create_cudnn(void **out)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const struct gantry_cudnn *cudnn;
    gantry_cudnn_handle handle;

    GANTRY_CHECK(gantry_cudnn_load(&cudnn));
    pthread_mutex_lock(&mutex);
    int code = cudnn->cudnnCreate(&handle);

    pthread_mutex_unlock(&mutex);
    GANTRY_CHECK(
        gantry_library_status(GANTRY_LIBRARY_CUDNN, code, "cudnnCreate", __FILE__, __LINE__));
    *out = handle;
    return GANTRY_OK;
}

static gantry_status allocate(const struct gantry_recipe *recipe, gantry_cu_stream stream,
                              void **out)
{
    const gantry_allocator *theirs = &recipe->allocator;
    const struct gantry_cuda *cuda;
    gantry_cu_pointer address;

    if (!theirs->allocate) {
        GANTRY_CHECK(gantry_cuda_load(&cuda));
        GANTRY_CHECK_CUDA(cuda->cuMemAlloc_v2(&address, recipe->bytes));
        *out = (void *)(uintptr_t)address;
        return GANTRY_OK;
    }
    if (!(*out = theirs->allocate(theirs->user, recipe->bytes, stream)))
        return gantry_fail(GANTRY_ERR_NO_MEMORY, "the allocator gave NULL");
    if ((uintptr_t)*out % GANTRY_WORKSPACE_ALIGNMENT == 0)
        return GANTRY_OK;
    theirs->release(theirs->user, *out, recipe->bytes);
    return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                       "the allocator gave %p, which is not aligned to %d bytes", *out,
                       GANTRY_WORKSPACE_ALIGNMENT);
}

static gantry_status create_workspace(const struct gantry_recipe *recipe, gantry_cu_stream stream,
                                      struct gantry_item *item)
{
    gantry_status st = allocate(recipe, stream, &item->object);
    char size[16];

    if (st != GANTRY_OK)
        return gantry_fail(st, "no workspace of %s: %s",
                           gantry_text_from_bytes(recipe->bytes, size), gantry_last_error());
    item->recipe = *recipe;
    gantry_item_set_key(item, GANTRY_KEY_SPARE);
    return GANTRY_OK;
}

gantry_status gantry_item_create(enum gantry_item_kind kind, const struct gantry_recipe *recipe,
                                 gantry_cu_stream stream, struct gantry_item **out)
{
    struct gantry_item *item = calloc(1, sizeof(*item));

    if (!item)
        return gantry_fail_memory(gantry_item_name(kind));

    gantry_status st = kind == GANTRY_ITEM_CUBLAS     ? create_cublas(&item->object)
                       : kind == GANTRY_ITEM_CUBLASLT ? create_cublaslt(&item->object)
                       : kind == GANTRY_ITEM_CUDNN    ? create_cudnn(&item->object)
                                                      : create_workspace(recipe, stream, item);

    if (st != GANTRY_OK) {
        free(item);
        return st;
    }
    gantry_log(GANTRY_LOG_DEBUG, "made %s %p", gantry_item_name(kind), item->object);
    *out = item;
    return GANTRY_OK;
}

static gantry_status destroy_object(enum gantry_item_kind kind, const struct gantry_item *item)
{
    const gantry_allocator *theirs = &item->recipe.allocator;
    const struct gantry_cublas *cublas;
    const struct gantry_cublaslt *lt;
    const struct gantry_cudnn *cudnn;
    const struct gantry_cuda *cuda;

    switch (kind) {
    case GANTRY_ITEM_CUBLAS:
        GANTRY_CHECK(gantry_cublas_load(&cublas));
        return GANTRY_CUBLAS(cublas->cublasDestroy_v2(item->object));
    case GANTRY_ITEM_CUBLASLT:
        GANTRY_CHECK(gantry_cublaslt_load(&lt));
        return gantry_library_status(GANTRY_LIBRARY_CUBLASLT, lt->cublasLtDestroy(item->object),
                                     "cublasLtDestroy", __FILE__, __LINE__);
    case GANTRY_ITEM_CUDNN:
        GANTRY_CHECK(gantry_cudnn_load(&cudnn));
        return GANTRY_CUDNN(cudnn->cudnnDestroy(item->object));
    default:
        if (theirs->release) {
            theirs->release(theirs->user, item->object, item->recipe.bytes);
            return GANTRY_OK;
        }
        GANTRY_CHECK(gantry_cuda_load(&cuda));
        return GANTRY_CUDA(cuda->cuMemFree_v2((uintptr_t)item->object));
    }
}

gantry_status gantry_item_destroy(enum gantry_item_kind kind, struct gantry_item *item)
{
    gantry_log(GANTRY_LOG_DEBUG, "destroying %s %p", gantry_item_name(kind), item->object);
    gantry_status st = destroy_object(kind, item);

    free(item);
    return st;
}

gantry_status gantry_item_reset(enum gantry_item_kind kind, struct gantry_item *item)
{
    gantry_cublas_handle handle = item->object;
    const struct gantry_cublas *cublas;

    if (kind != GANTRY_ITEM_CUBLAS)
        return GANTRY_OK;
    GANTRY_CHECK(gantry_cublas_load(&cublas));
    GANTRY_CHECK_CUBLAS(cublas->cublasSetPointerMode_v2(handle, GANTRY_CUBLAS_POINTER_MODE_HOST));
    GANTRY_CHECK_CUBLAS(cublas->cublasSetMathMode(handle, GANTRY_CUBLAS_DEFAULT_MATH));
    GANTRY_CHECK_CUBLAS(cublas->cublasSetAtomicsMode(handle, GANTRY_CUBLAS_ATOMICS_NOT_ALLOWED));
    if (cublas->cublasSetSmCountTarget)
        GANTRY_CHECK_CUBLAS(cublas->cublasSetSmCountTarget(handle, 0));
    if (cublas->cublasSetEmulationStrategy)
        GANTRY_CHECK_CUBLAS(
            cublas->cublasSetEmulationStrategy(handle, GANTRY_CUBLAS_EMULATION_STRATEGY_DEFAULT));
    return GANTRY_OK;
}
