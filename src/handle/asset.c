#include "handle/asset.h"

#include "base/log.h"
#include "util/text.h"
#include "vendor/cublas.h"
#include "vendor/cudnn.h"

#include <pthread.h>

const char *gantry_asset_name(enum gantry_asset_kind kind)
{
    static const char *const names[GANTRY_ASSET_KINDS] = {
        [GANTRY_ASSET_CUBLAS] = "cuBLAS handle",
        [GANTRY_ASSET_CUBLASLT] = "cuBLASLt handle",
        [GANTRY_ASSET_CUDNN] = "cuDNN handle",
        [GANTRY_ASSET_WORKSPACE] = "workspace",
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
                                      struct gantry_asset *asset)
{
    gantry_status st = allocate(recipe, stream, &asset->object);
    char size[16];

    if (st != GANTRY_OK)
        return gantry_fail(st, "no workspace of %s: %s",
                           gantry_text_from_bytes(recipe->bytes, size), gantry_last_error());
    asset->recipe = *recipe;
    gantry_asset_set_key(asset, GANTRY_KEY_SPARE);
    return GANTRY_OK;
}

gantry_status gantry_asset_create(enum gantry_asset_kind kind, const struct gantry_recipe *recipe,
                                  gantry_cu_stream stream, struct gantry_asset **out)
{
    struct gantry_asset *asset = calloc(1, sizeof(*asset));

    if (!asset)
        return gantry_fail_memory(gantry_asset_name(kind));

    gantry_status st = kind == GANTRY_ASSET_CUBLAS     ? create_cublas(&asset->object)
                       : kind == GANTRY_ASSET_CUBLASLT ? create_cublaslt(&asset->object)
                       : kind == GANTRY_ASSET_CUDNN    ? create_cudnn(&asset->object)
                                                       : create_workspace(recipe, stream, asset);

    if (st != GANTRY_OK) {
        free(asset);
        return st;
    }
    gantry_log(GANTRY_LOG_DEBUG, "made %s %p", gantry_asset_name(kind), asset->object);
    *out = asset;
    return GANTRY_OK;
}

static gantry_status destroy_object(enum gantry_asset_kind kind, const struct gantry_asset *asset)
{
    const gantry_allocator *theirs = &asset->recipe.allocator;
    const struct gantry_cublas *cublas;
    const struct gantry_cublaslt *lt;
    const struct gantry_cudnn *cudnn;
    const struct gantry_cuda *cuda;

    switch (kind) {
    case GANTRY_ASSET_CUBLAS:
        GANTRY_CHECK(gantry_cublas_load(&cublas));
        return GANTRY_CUBLAS(cublas->cublasDestroy_v2(asset->object));
    case GANTRY_ASSET_CUBLASLT:
        GANTRY_CHECK(gantry_cublaslt_load(&lt));
        return gantry_library_status(GANTRY_LIBRARY_CUBLASLT, lt->cublasLtDestroy(asset->object),
                                     "cublasLtDestroy", __FILE__, __LINE__);
    case GANTRY_ASSET_CUDNN:
        GANTRY_CHECK(gantry_cudnn_load(&cudnn));
        return GANTRY_CUDNN(cudnn->cudnnDestroy(asset->object));
    default:
        if (theirs->release) {
            theirs->release(theirs->user, asset->object, asset->recipe.bytes);
            return GANTRY_OK;
        }
        GANTRY_CHECK(gantry_cuda_load(&cuda));
        return GANTRY_CUDA(cuda->cuMemFree_v2((uintptr_t)asset->object));
    }
}

gantry_status gantry_asset_destroy(enum gantry_asset_kind kind, struct gantry_asset *asset)
{
    gantry_log(GANTRY_LOG_DEBUG, "destroying %s %p", gantry_asset_name(kind), asset->object);
    gantry_status st = destroy_object(kind, asset);

    free(asset);
    return st;
}

/* For the modes that an older cuBLAS lacks. */
#define RESET_IF_PRESENT(setter, value) \
    (cublas->setter ? GANTRY_RESULT(CUBLAS, cublas->setter(handle, value), #setter) : GANTRY_OK)

static gantry_status reset_emulation(const struct gantry_cublas *cublas,
                                     gantry_cublas_handle handle)
{
    GANTRY_CHECK(
        RESET_IF_PRESENT(cublasSetEmulationStrategy, GANTRY_CUBLAS_EMULATION_STRATEGY_DEFAULT));
    GANTRY_CHECK(RESET_IF_PRESENT(cublasSetEmulationSpecialValuesSupport,
                                  GANTRY_CUDA_EMULATION_SPECIAL_VALUES_SUPPORT_DEFAULT));
    GANTRY_CHECK(RESET_IF_PRESENT(cublasSetFixedPointEmulationMantissaControl,
                                  GANTRY_CUDA_EMULATION_MANTISSA_CONTROL_DYNAMIC));
    GANTRY_CHECK(RESET_IF_PRESENT(cublasSetFixedPointEmulationMaxMantissaBitCount, 0));
    GANTRY_CHECK(RESET_IF_PRESENT(cublasSetFixedPointEmulationMantissaBitOffset, 0));
    return RESET_IF_PRESENT(cublasSetFixedPointEmulationMantissaBitCountPointer, NULL);
}

gantry_status gantry_asset_reset(enum gantry_asset_kind kind, struct gantry_asset *asset)
{
    gantry_cublas_handle handle = asset->object;
    const struct gantry_cublas *cublas;

    if (kind != GANTRY_ASSET_CUBLAS)
        return GANTRY_OK;
    GANTRY_CHECK(gantry_cublas_load(&cublas));
    GANTRY_CHECK_CUBLAS(cublas->cublasSetPointerMode_v2(handle, GANTRY_CUBLAS_POINTER_MODE_HOST));
    GANTRY_CHECK_CUBLAS(cublas->cublasSetMathMode(handle, GANTRY_CUBLAS_DEFAULT_MATH));
    GANTRY_CHECK_CUBLAS(cublas->cublasSetAtomicsMode(handle, GANTRY_CUBLAS_ATOMICS_NOT_ALLOWED));
    GANTRY_CHECK(RESET_IF_PRESENT(cublasSetSmCountTarget, 0));
    return reset_emulation(cublas, handle);
}
