#include "suites.h"

#define TENSORRT GANTRY_DTYPE_API_TENSORRT
#define FIELD GANTRY_DTYPE_API_PLUGIN_FIELD

/* tests/abi/dtype compares the other three columns with the vendors' headers. */
static void tensorrt_types_have_their_sizes_and_field_types(void **state)
{
    static const struct {
        const char *name;
        uint32_t bits;
        int32_t field_type;
    } by_value[] = {
        { "float32", 32, 1 },     { "float16", 16, 0 },     { "int8", 8, 3 },
        { "int32", 32, 5 },       { "bool", 8, -1 },        { "uint8", 8, -1 },
        { "float8_e4m3", 8, 11 }, { "bfloat16", 16, 9 },    { "int64", 64, 10 },
        { "int4", 4, 12 },        { "float4_e2m1", 4, 13 }, { "float8_e8m0", 8, -1 },
    };

    for (int32_t value = 0; value < (int32_t)GANTRY_LENGTH(by_value); value++) {
        gantry_dtype dtype;
        int32_t field_type = -1;

        assert_ok(gantry_dtype_from(TENSORRT, value, &dtype));
        assert_string_equal(gantry_dtype_name(dtype), by_value[value].name);
        assert_int_equal(gantry_dtype_bits(dtype), by_value[value].bits);
        gantry_dtype_convert(TENSORRT, value, FIELD, &field_type);
        assert_int_equal(field_type, by_value[value].field_type);
    }
}

static void every_conversion_and_name_comes_back(void **state)
{
    gantry_dtype dtype = 1, back;
    int32_t value;

    for (; gantry_dtype_name(dtype); dtype++) {
        assert_ok(gantry_dtype_parse(gantry_dtype_name(dtype), &back));
        assert_int_equal(back, dtype);
        for (gantry_dtype_api api = TENSORRT; api <= GANTRY_DTYPE_API_CUDNN; api++) {
            if (gantry_dtype_to(dtype, api, &value) != GANTRY_OK)
                continue;
            assert_ok(gantry_dtype_from(api, value, &back));
            assert_int_equal(back, dtype);
        }
    }
    assert_int_equal(dtype, GANTRY_DTYPE_FLOAT64 + 1);
}

static void no_equivalent_is_an_error(void **state)
{
    gantry_dtype dtype;
    int32_t value = 99;

    assert_fails(gantry_dtype_to(GANTRY_DTYPE_BOOL, GANTRY_DTYPE_API_NCCL, &value),
                 GANTRY_ERR_NOT_SUPPORTED, "ncclDataType_t has no bool");
    assert_fails(gantry_dtype_convert(FIELD, GANTRY_PLUGIN_FIELD_CHAR, TENSORRT, &value),
                 GANTRY_ERR_NOT_SUPPORTED, "PluginFieldType 6");
    assert_fails(gantry_dtype_from(TENSORRT, -1, &dtype), GANTRY_ERR_NOT_SUPPORTED, "-1");
    assert_fails(gantry_dtype_to(0, TENSORRT, &value), GANTRY_ERR_INVALID_ARGUMENT, "0 is not");
    assert_fails(gantry_dtype_to(GANTRY_DTYPE_INT8, 5, &value), GANTRY_ERR_INVALID_ARGUMENT, "api");
    assert_int_equal(value, 99);
    assert_int_equal(gantry_dtype_bits((gantry_dtype)-1), 0);
}

static void names_are_read_as_people_type_them(void **state)
{
    gantry_dtype dtype;

    assert_ok(gantry_dtype_parse(" BF16\n", &dtype));
    assert_int_equal(dtype, GANTRY_DTYPE_BFLOAT16);
    assert_ok(gantry_dtype_parse("half", &dtype));
    assert_int_equal(dtype, GANTRY_DTYPE_FLOAT16);
    assert_fails(gantry_dtype_parse("flaot32", &dtype), GANTRY_ERR_INVALID_ARGUMENT,
                 "did you mean float32");
    assert_fails(gantry_dtype_parse("", &dtype), GANTRY_ERR_INVALID_ARGUMENT, "no data type");
}

static void packed_sizes_round_up(void **state)
{
    size_t bytes;

    assert_ok(gantry_dtype_bytes(GANTRY_DTYPE_INT4, 9, &bytes));
    assert_int_equal(bytes, 5);
    assert_ok(gantry_dtype_bytes(GANTRY_DTYPE_FLOAT6_E2M3, 3, &bytes));
    assert_int_equal(bytes, 3);
    assert_ok(gantry_dtype_bytes(GANTRY_DTYPE_FLOAT16, INT64_MAX, &bytes));
    assert_int_equal(bytes, UINT64_MAX - 1);
    assert_fails(gantry_dtype_bytes(GANTRY_DTYPE_FLOAT32, INT64_C(1) << 62, &bytes),
                 GANTRY_ERR_OVERFLOW, "float32");
    assert_fails(gantry_dtype_bytes(GANTRY_DTYPE_INT8, -1, &bytes), GANTRY_ERR_INVALID_ARGUMENT,
                 "-1");
}

int test_dtype(void)
{
    const struct CMUnitTest dtype_tests[] = {
        cmocka_unit_test(tensorrt_types_have_their_sizes_and_field_types),
        cmocka_unit_test(every_conversion_and_name_comes_back),
        cmocka_unit_test(no_equivalent_is_an_error),
        cmocka_unit_test(names_are_read_as_people_type_them),
        cmocka_unit_test(packed_sizes_round_up),
    };

    return cmocka_run_group_tests(dtype_tests, NULL, NULL);
}
