#include "suites.h"

#define TYPE(name) GANTRY_PLUGIN_FIELD_##name
#define INVALID GANTRY_ERR_INVALID_ARGUMENT

static void an_absent_field_gives_the_fallback(void **state)
{
    const gantry_plugin_fields none = { 0 };
    const void *data = &none;
    gantry_dims dims;
    gantry_dtype dtype;
    size_t length = 1;
    int64_t wide;
    double real;
    char text[8];
    bool yes;

    assert_ok(gantry_plugin_fields_get_bool(&none, "x", true, &yes));
    assert_ok(gantry_plugin_fields_get_int64(&none, "x", INT64_MIN, &wide));
    assert_ok(gantry_plugin_fields_get_double(&none, "x", 0.1, &real));
    assert_ok(gantry_plugin_fields_get_dtype(&none, "x", GANTRY_DTYPE_INT4, &dtype));
    assert_ok(gantry_plugin_fields_get_dims(&none, "x", (gantry_dims){ 1, { 5 } }, &dims));
    assert_ok(gantry_plugin_fields_get_string(&none, "x", "gelu", sizeof(text), text));
    assert_ok(gantry_plugin_fields_get_array(&none, "x", TYPE(FP4), &data, &length));
    assert_true(yes && wide == INT64_MIN && real == 0.1 && dtype == GANTRY_DTYPE_INT4);
    assert_true(dims.count == 1 && dims.extents[0] == 5 && !data && length == 0);
    assert_string_equal(text, "gelu");
}

static void integers_of_any_width_are_taken_if_they_fit(void **state)
{
    const gantry_plugin_fields *fields =
        FIELDS({ "8", &(int8_t){ -2 }, TYPE(INT8), 1 }, { "16", &(int16_t){ 1 }, TYPE(INT16), 1 },
               { "32", &(int32_t){ 7 }, TYPE(INT32), 1 },
               { "64", &(int64_t){ INT64_C(1) << 40 }, TYPE(INT64), 1 });
    gantry_dtype dtype;
    int32_t narrow;
    int64_t wide;
    bool yes;

    assert_ok(gantry_plugin_fields_get_int32(fields, "8", 0, &narrow));
    assert_ok(gantry_plugin_fields_get_int64(fields, "64", 0, &wide));
    assert_ok(gantry_plugin_fields_get_bool(fields, "16", false, &yes));
    assert_ok(gantry_plugin_fields_get_dtype(fields, "32", 0, &dtype));
    assert_fails(gantry_plugin_fields_get_int32(fields, "64", 0, &narrow), GANTRY_ERR_OVERFLOW,
                 "\"64\" is 1099511627776");
    assert_fails(gantry_plugin_fields_get_bool(fields, "32", false, &yes), GANTRY_ERR_OVERFLOW,
                 "from 0 to 1");
    assert_fails(gantry_plugin_fields_get_dtype(fields, "8", 0, &dtype), GANTRY_ERR_NOT_SUPPORTED,
                 "\"8\": nvinfer1::DataType -2");
    assert_true(narrow == -2 && wide == INT64_C(1) << 40 && yes && dtype == GANTRY_DTYPE_BFLOAT16);
}

static void floats_widen_but_never_narrow_and_may_be_unaligned(void **state)
{
    _Alignas(8) char storage[9];
    const gantry_plugin_fields *fields =
        FIELDS({ "f", &(float){ 1.5F }, TYPE(FLOAT32), 1 },
               { "d", memcpy(storage + 1, &(double){ 0.1 }, 8), TYPE(FLOAT64), 1 });
    double real;
    float single;

    assert_ok(gantry_plugin_fields_get_float(fields, "f", 0, &single));
    assert_ok(gantry_plugin_fields_get_double(fields, "f", 0, &real));
    assert_true(single == 1.5F && real == 1.5);
    assert_ok(gantry_plugin_fields_get_double(fields, "d", 0, &real));
    assert_true(real == 0.1);
    assert_fails(gantry_plugin_fields_get_float(fields, "d", 0, &single), INVALID,
                 "is FLOAT64, not FLOAT32");
}

static void a_faulty_field_is_an_error_and_not_the_fallback(void **state)
{
    static const int32_t data[2];
    const gantry_plugin_fields *fields =
        FIELDS({ "twice", data, TYPE(INT32), 1 }, { "twice", data, TYPE(INT32), 1 }, { NULL },
               { "null", NULL, TYPE(INT32), 1 }, { "long", data, TYPE(INT32), 2 },
               { "empty", data, TYPE(INT32), 0 }, { "odd", data, -1, 1 },
               { "real", data, TYPE(FLOAT32), 1 });
    static const char *const cases[][2] = {
        { "twice", "given 2 times" }, { "null", "null data" }, { "long", "length 2, not 1" },
        { "empty", "length 0" },      { "odd", "of type -1" }, { "real", "not an integer" },
    };
    int32_t value = 42;

    for (size_t i = 0; i < GANTRY_LENGTH(cases); i++)
        assert_fails(gantry_plugin_fields_get_int32(fields, cases[i][0], 0, &value), INVALID,
                     cases[i][1]);
    assert_fails(gantry_plugin_fields_get_int32(NULL, "x", 0, &value), INVALID, "NULL");
    assert_int_equal(value, 42);
}

static void strings_may_or_may_not_count_their_nul(void **state)
{
    const gantry_plugin_fields *fields =
        FIELDS({ "bare", "gelu!", TYPE(CHAR), 4 }, { "ended", "gelu", TYPE(CHAR), 5 },
               { "empty", NULL, TYPE(CHAR), 0 }, { "two", "a\0b", TYPE(CHAR), 3 });
    char text[5];

    assert_ok(gantry_plugin_fields_get_string(fields, "bare", NULL, 5, text));
    assert_string_equal(text, "gelu");
    assert_ok(gantry_plugin_fields_get_string(fields, "empty", "x", 5, text));
    assert_string_equal(text, "");
    assert_ok(gantry_plugin_fields_get_string(fields, "ended", NULL, 5, text));
    assert_string_equal(text, "gelu");
    assert_fails(gantry_plugin_fields_get_string(fields, "bare", NULL, 4, text),
                 GANTRY_ERR_OVERFLOW, "needs 5 bytes");
    assert_fails(gantry_plugin_fields_get_string(fields, "two", NULL, 5, text), INVALID, "NUL");
}

static void shapes_are_checked_and_arrays_lent(void **state)
{
    static const int32_t group[] = { 0, 2, 5 };
    const gantry_plugin_fields *fields =
        FIELDS({ "new", &(gantry_dims){ 2, { 3, 4 } }, TYPE(DIMS), 1 },
               { "old", &(gantry_dims32){ 2, { 5, 6 } }, TYPE(DIMS), 1 },
               { "bad", &(gantry_dims){ 9 }, TYPE(DIMS), 1 }, { "group", group, TYPE(INT32), 3 });
    gantry_dims32 narrow = { 0 };
    gantry_dims wide = { 0 };
    const void *data;
    size_t length;

    assert_ok(gantry_plugin_fields_get_dims(fields, "new", wide, &wide));
    assert_ok(gantry_plugin_fields_get_dims32(fields, "old", narrow, &narrow));
    assert_true(wide.extents[1] == 4 && narrow.extents[1] == 6);
    assert_fails(gantry_plugin_fields_get_dims(fields, "bad", wide, &wide), INVALID, "9 axes");
    assert_ok(gantry_plugin_fields_get_array(fields, "group", TYPE(INT32), &data, &length));
    assert_true(data == group && length == 3);
    assert_fails(gantry_plugin_fields_get_array(fields, "group", TYPE(INT64), &data, &length),
                 INVALID, "is INT32, not INT64");
}

int test_field_get(void)
{
    const struct CMUnitTest field_get_tests[] = {
        cmocka_unit_test(an_absent_field_gives_the_fallback),
        cmocka_unit_test(integers_of_any_width_are_taken_if_they_fit),
        cmocka_unit_test(floats_widen_but_never_narrow_and_may_be_unaligned),
        cmocka_unit_test(a_faulty_field_is_an_error_and_not_the_fallback),
        cmocka_unit_test(strings_may_or_may_not_count_their_nul),
        cmocka_unit_test(shapes_are_checked_and_arrays_lent),
    };

    return cmocka_run_group_tests(field_get_tests, NULL, NULL);
}
