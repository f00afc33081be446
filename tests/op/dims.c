#include "suites.h"

static void narrowing_refuses_what_does_not_fit(void **state)
{
    int32_t narrow = 7;

    assert_fails(gantry_dim_narrow(INT64_C(1) << 31, &narrow), GANTRY_ERR_OVERFLOW, "2147483648");
    assert_fails(gantry_dim_narrow(INT64_MIN, &narrow), GANTRY_ERR_OVERFLOW, "does not fit");
    assert_int_equal(narrow, 7);
    assert_ok(gantry_dim_narrow(INT32_MAX, &narrow));
    assert_int_equal(narrow, INT32_MAX);
    assert_ok(gantry_dim_narrow(-1, &narrow));
    assert_int_equal(narrow, -1);
}

static void shapes_change_width_and_drop_unused_extents(void **state)
{
    gantry_dims wide = { 2, { 3, -1, INT64_MAX } };
    gantry_dims32 narrow;

    assert_ok(gantry_dims_narrow(&wide, &narrow));
    assert_memory_equal(&narrow, &((gantry_dims32){ 2, { 3, -1 } }), sizeof(narrow));
    wide.count = 3;
    assert_fails(gantry_dims_narrow(&wide, &narrow), GANTRY_ERR_OVERFLOW, "axis 2");
    assert_ok(gantry_dims_widen(&narrow, &wide));
    assert_true(wide.count == 2 && wide.extents[1] == -1 && wide.extents[2] == 0);
    narrow.count = 9;
    assert_fails(gantry_dims_widen(&narrow, &wide), GANTRY_ERR_INVALID_ARGUMENT, "not 9");
}

static void volume_is_the_checked_product(void **state)
{
    const gantry_dims batch = { 3, { 4, 128, 4096 } };
    const int64_t large = INT64_C(1) << 32;
    int64_t volume;

    assert_ok(gantry_dims_volume(&batch, &volume));
    assert_int_equal(volume, 4 * 128 * 4096);
    assert_ok(gantry_dims_volume_between(&batch, 0, 2, &volume));
    assert_int_equal(volume, 512);
    assert_ok(gantry_dims_volume(&(gantry_dims){ 0 }, &volume));
    assert_int_equal(volume, 1);
    assert_ok(gantry_dims_volume(&(gantry_dims){ 3, { INT64_MAX, 3, 0 } }, &volume));
    assert_int_equal(volume, 0);

    /* The product wraps to exactly 0. */
    assert_fails(gantry_dims_volume(&(gantry_dims){ 2, { large, large } }, &volume),
                 GANTRY_ERR_OVERFLOW, "int64");
    assert_fails(gantry_dims_volume(&(gantry_dims){ 2, { -1, -1 } }, &volume),
                 GANTRY_ERR_INVALID_ARGUMENT, "axis 0");
    assert_fails(gantry_dims_volume(&(gantry_dims){ -1 }, &volume), GANTRY_ERR_INVALID_ARGUMENT,
                 "not -1");
    assert_fails(gantry_dims_volume_between(&batch, 1, 4, &volume), GANTRY_ERR_INVALID_ARGUMENT,
                 "has 3");
    assert_fails(gantry_dims_volume(NULL, &volume), GANTRY_ERR_INVALID_ARGUMENT, "NULL");
}

int test_dims(void)
{
    const struct CMUnitTest dims_tests[] = {
        cmocka_unit_test(narrowing_refuses_what_does_not_fit),
        cmocka_unit_test(shapes_change_width_and_drop_unused_extents),
        cmocka_unit_test(volume_is_the_checked_product),
    };

    return cmocka_run_group_tests(dims_tests, NULL, NULL);
}
