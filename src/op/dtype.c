#include <gantry/dtype.h>

#include "base/status.h"
#include "util/text.h"

#include <inttypes.h>

#define NONE (-1)

static const char *const api_names[] = {
    [GANTRY_DTYPE_API_TENSORRT] = "nvinfer1::DataType",
    [GANTRY_DTYPE_API_PLUGIN_FIELD] = "nvinfer1::PluginFieldType",
    [GANTRY_DTYPE_API_CUDA] = "cudaDataType_t",
    [GANTRY_DTYPE_API_NCCL] = "ncclDataType_t",
    [GANTRY_DTYPE_API_CUDNN] = "cudnnDataType_t",
};

/* clang-format off */
static const struct row {
    const char *name;
    uint32_t bits;
    int32_t values[GANTRY_LENGTH(api_names)];
    const char *short_forms;
} rows[] = {
    /*                                           TensorRT  field  CUDA  NCCL  cuDNN */
    [GANTRY_DTYPE_BOOL]        = { "bool",         8, { 4,    NONE, NONE, NONE, 11 } },
    [GANTRY_DTYPE_INT4]        = { "int4",         4, { 9,    12,   16,   NONE, 17 } },
    [GANTRY_DTYPE_UINT4]       = { "uint4",        4, { NONE, NONE, 18,   NONE, 18 } },
    [GANTRY_DTYPE_INT8]        = { "int8",         8, { 2,    3,    3,    0,    3 } },
    [GANTRY_DTYPE_UINT8]       = { "uint8",        8, { 5,    NONE, 8,    1,    6 } },
    [GANTRY_DTYPE_INT16]       = { "int16",       16, { NONE, 4,    20,   NONE, NONE } },
    [GANTRY_DTYPE_UINT16]      = { "uint16",      16, { NONE, NONE, 22,   NONE, NONE } },
    [GANTRY_DTYPE_INT32]       = { "int32",       32, { 3,    5,    10,   2,    4 } },
    [GANTRY_DTYPE_UINT32]      = { "uint32",      32, { NONE, NONE, 12,   3,    19 } },
    [GANTRY_DTYPE_INT64]       = { "int64",       64, { 8,    10,   24,   4,    10 } },
    [GANTRY_DTYPE_UINT64]      = { "uint64",      64, { NONE, NONE, 26,   5,    NONE } },
    [GANTRY_DTYPE_FLOAT4_E2M1] = { "float4_e2m1",  4, { 10,   13,   33,   NONE, 16 }, "fp4|e2m1" },
    [GANTRY_DTYPE_FLOAT6_E2M3] = { "float6_e2m3",  6, { NONE, NONE, 31,   NONE, NONE }, "e2m3" },
    [GANTRY_DTYPE_FLOAT6_E3M2] = { "float6_e3m2",  6, { NONE, NONE, 32,   NONE, NONE }, "e3m2" },
    [GANTRY_DTYPE_FLOAT8_E4M3] = { "float8_e4m3",  8, { 6,    11,   28,   10,   12 },
                                   "fp8|e4m3|float8_e4m3fn" },
    [GANTRY_DTYPE_FLOAT8_E5M2] = { "float8_e5m2",  8, { NONE, NONE, 29,   11,   13 }, "e5m2" },
    [GANTRY_DTYPE_FLOAT8_E8M0] = { "float8_e8m0",  8, { 11,   NONE, 30,   NONE, 15 },
                                   "e8m0|float8_e8m0fnu" },
    [GANTRY_DTYPE_FLOAT16]     = { "float16",     16, { 1,    0,    2,    6,    2 }, "half|fp16" },
    [GANTRY_DTYPE_BFLOAT16]    = { "bfloat16",    16, { 7,    9,    14,   9,    9 }, "bf16" },
    [GANTRY_DTYPE_FLOAT32]     = { "float32",     32, { 0,    1,    0,    7,    0 }, "float|fp32" },
    [GANTRY_DTYPE_FLOAT64]     = { "float64",     64, { NONE, 2,    1,    8,    1 }, "double|fp64" },
};
/* clang-format on */

const char *gantry_dtype_name(gantry_dtype dtype)
{
    return (size_t)dtype < GANTRY_LENGTH(rows) ? rows[dtype].name : NULL;
}

uint32_t gantry_dtype_bits(gantry_dtype dtype)
{
    return gantry_dtype_name(dtype) ? rows[dtype].bits : 0;
}

static gantry_status check_dtype(gantry_dtype dtype)
{
    if (!gantry_dtype_name(dtype))
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "%d is not a gantry_dtype", (int)dtype);
    return GANTRY_OK;
}

static gantry_status check_api(gantry_dtype_api api)
{
    if ((size_t)api >= GANTRY_LENGTH(api_names))
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "%d is not a gantry_dtype_api", (int)api);
    return GANTRY_OK;
}

gantry_status gantry_dtype_parse(const char *name, gantry_dtype *out)
{
    struct gantry_nearest nearest = { .typed = name };
    int position;

    GANTRY_CHECK_GIVEN(name);
    GANTRY_CHECK_GIVEN(out);
    for (size_t i = 1; i < GANTRY_LENGTH(rows); i++) {
        if (gantry_text_to_choice(name, rows[i].name, &position) ||
            (rows[i].short_forms && gantry_text_to_choice(name, rows[i].short_forms, &position))) {
            *out = (gantry_dtype)i;
            return GANTRY_OK;
        }
        gantry_nearest_offer(&nearest, rows[i].name);
    }
    if (nearest.best)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "no data type \"%s\": did you mean %s?",
                           name, nearest.best);
    return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "no data type \"%s\"", name);
}

gantry_status gantry_dtype_bytes(gantry_dtype dtype, int64_t count, size_t *out)
{
    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(check_dtype(dtype));
    if (count < 0)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "cannot size %" PRId64 " elements", count);

    /* Eight elements fill whole bytes, so the number of bits, which may overflow, is not needed. */
    uint32_t bits = rows[dtype].bits;
    size_t bytes;

    if (__builtin_mul_overflow(count / 8, bits, &bytes) ||
        __builtin_add_overflow(bytes, (count % 8 * bits + 7) / 8, &bytes))
        return gantry_fail(GANTRY_ERR_OVERFLOW, "the size of %" PRId64 " %s elements overflows",
                           count, rows[dtype].name);
    *out = bytes;
    return GANTRY_OK;
}

gantry_status gantry_dtype_to(gantry_dtype dtype, gantry_dtype_api api, int32_t *out)
{
    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(check_dtype(dtype));
    GANTRY_CHECK(check_api(api));
    if (rows[dtype].values[api] == NONE)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "%s has no %s", api_names[api],
                           rows[dtype].name);
    *out = rows[dtype].values[api];
    return GANTRY_OK;
}

gantry_status gantry_dtype_from(gantry_dtype_api api, int32_t value, gantry_dtype *out)
{
    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(check_api(api));
    for (size_t i = 1; value != NONE && i < GANTRY_LENGTH(rows); i++) {
        if (rows[i].values[api] == value) {
            *out = (gantry_dtype)i;
            return GANTRY_OK;
        }
    }
    return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "%s %d is no data type that Gantry knows",
                       api_names[api], value);
}

gantry_status gantry_dtype_convert(gantry_dtype_api from, int32_t value, gantry_dtype_api to,
                                   int32_t *out)
{
    gantry_dtype dtype;

    GANTRY_CHECK(gantry_dtype_from(from, value, &dtype));
    return gantry_dtype_to(dtype, to, out);
}
