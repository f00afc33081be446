/* One column of the data-type table against the vendor's own header. */
#include "support/harness.h"

#include <gantry/dtype.h>

#include <cuda.h>

#define PAIR(ours, theirs)          \
    {                               \
        GANTRY_DTYPE_##ours, theirs \
    }

struct pair {
    gantry_dtype ours;
    int32_t theirs;
};

/* clang-format off */
#if defined(AGAINST_NCCL)
#include <nccl.h>
#define API GANTRY_DTYPE_API_NCCL
#define HEADER_HAS_ALL (NCCL_VERSION_CODE >= 22400)
static const struct pair pairs[] = {
    PAIR(INT8, ncclInt8), PAIR(UINT8, ncclUint8), PAIR(INT32, ncclInt32), PAIR(UINT32, ncclUint32),
    PAIR(INT64, ncclInt64), PAIR(UINT64, ncclUint64), PAIR(FLOAT16, ncclFloat16),
    PAIR(FLOAT32, ncclFloat32), PAIR(FLOAT64, ncclFloat64),
#if HEADER_HAS_ALL
    PAIR(BFLOAT16, ncclBfloat16), PAIR(FLOAT8_E4M3, ncclFloat8e4m3),
    PAIR(FLOAT8_E5M2, ncclFloat8e5m2),
#endif
};
#elif defined(AGAINST_CUDNN)
#include <cudnn.h>
#define API GANTRY_DTYPE_API_CUDNN
#define HEADER_HAS_ALL (CUDNN_VERSION >= 91900)
static const struct pair pairs[] = {
    PAIR(BOOL, CUDNN_DATA_BOOLEAN), PAIR(INT8, CUDNN_DATA_INT8), PAIR(UINT8, CUDNN_DATA_UINT8),
    PAIR(INT32, CUDNN_DATA_INT32), PAIR(INT64, CUDNN_DATA_INT64), PAIR(FLOAT16, CUDNN_DATA_HALF),
    PAIR(BFLOAT16, CUDNN_DATA_BFLOAT16), PAIR(FLOAT32, CUDNN_DATA_FLOAT),
    PAIR(FLOAT64, CUDNN_DATA_DOUBLE), PAIR(FLOAT8_E4M3, CUDNN_DATA_FP8_E4M3),
    PAIR(FLOAT8_E5M2, CUDNN_DATA_FP8_E5M2),
#if HEADER_HAS_ALL
    PAIR(FLOAT8_E8M0, CUDNN_DATA_FP8_E8M0), PAIR(FLOAT4_E2M1, CUDNN_DATA_FP4_E2M1),
    PAIR(INT4, CUDNN_DATA_INT4), PAIR(UINT4, CUDNN_DATA_UINT4), PAIR(UINT32, CUDNN_DATA_UINT32),
#endif
};
#else
#include <library_types.h>
#define API GANTRY_DTYPE_API_CUDA
#define HEADER_HAS_ALL (CUDA_VERSION >= 12080)
static const struct pair pairs[] = {
    PAIR(INT4, CUDA_R_4I), PAIR(UINT4, CUDA_R_4U), PAIR(INT8, CUDA_R_8I), PAIR(UINT8, CUDA_R_8U),
    PAIR(INT16, CUDA_R_16I), PAIR(UINT16, CUDA_R_16U), PAIR(INT32, CUDA_R_32I),
    PAIR(UINT32, CUDA_R_32U), PAIR(INT64, CUDA_R_64I), PAIR(UINT64, CUDA_R_64U),
    PAIR(FLOAT16, CUDA_R_16F), PAIR(BFLOAT16, CUDA_R_16BF), PAIR(FLOAT32, CUDA_R_32F),
    PAIR(FLOAT64, CUDA_R_64F), PAIR(FLOAT8_E4M3, CUDA_R_8F_E4M3), PAIR(FLOAT8_E5M2, CUDA_R_8F_E5M2),
#if HEADER_HAS_ALL
    PAIR(FLOAT8_E8M0, CUDA_R_8F_UE8M0), PAIR(FLOAT6_E2M3, CUDA_R_6F_E2M3),
    PAIR(FLOAT6_E3M2, CUDA_R_6F_E3M2), PAIR(FLOAT4_E2M1, CUDA_R_4F_E2M1),
#endif
};
#endif
/* clang-format on */

static void each_number_is_the_vendors(void **state)
{
    int32_t value;

    for (size_t i = 0; i < GANTRY_LENGTH(pairs); i++) {
        assert_ok(gantry_dtype_to(pairs[i].ours, API, &value));
        assert_int_equal(value, pairs[i].theirs);
    }
}

static void the_table_has_no_other_number(void **state)
{
    size_t known = 0;
    int32_t value;

    if (!HEADER_HAS_ALL)
        skip();
    for (gantry_dtype dtype = 1; gantry_dtype_name(dtype); dtype++)
        known += gantry_dtype_to(dtype, API, &value) == GANTRY_OK;
    assert_int_equal(known, GANTRY_LENGTH(pairs));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_number_is_the_vendors),
        cmocka_unit_test(the_table_has_no_other_number),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
