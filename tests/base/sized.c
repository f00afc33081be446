#include "suites.h"

#include "base/sized.h"

/* One struct, as three releases declare it. */
struct older {
    uint32_t size, a;
};
struct current {
    uint32_t size, a, b;
};
struct newer {
    uint32_t size, a, b, c;
};

static void options_of_any_release_are_read(void **state)
{
    struct current ours = { 9, 9, 9 };

    assert_ok(gantry_sized_read(&GANTRY_SIZED(struct older, .a = 1), &ours, sizeof(ours)));
    assert_true(ours.a == 1 && ours.b == 0);
    assert_ok(gantry_sized_read(&GANTRY_SIZED(struct newer, .b = 2), &ours, sizeof(ours)));
    assert_true(ours.a == 0 && ours.b == 2);
    assert_ok(gantry_sized_read(NULL, &ours, sizeof(ours)));
    assert_int_equal(ours.b, 0);
}

static void an_unknown_option_or_an_unset_size_is_refused(void **state)
{
    static const uint32_t bad_sizes[] = { 0, 3, 7, UINT32_MAX - 3 };
    struct current ours;

    assert_fails(gantry_sized_read(&GANTRY_SIZED(struct newer, .c = 1), &ours, sizeof(ours)),
                 GANTRY_ERR_NOT_SUPPORTED, "newer release");
    for (size_t i = 0; i < GANTRY_LENGTH(bad_sizes); i++) {
        struct current theirs = { bad_sizes[i] };

        assert_fails(gantry_sized_read(&theirs, &ours, sizeof(ours)), GANTRY_ERR_INVALID_ARGUMENT,
                     "sizeof");
        assert_fails(gantry_sized_write(&ours, sizeof(ours), &theirs), GANTRY_ERR_INVALID_ARGUMENT,
                     "sizeof");
    }
}

static void a_result_fills_exactly_the_callers_struct(void **state)
{
    const struct current ours = { 0, 1, 2 };
    struct newer theirs = { sizeof(struct older), 9, 9, 9 };

    assert_ok(gantry_sized_write(&ours, sizeof(ours), &theirs));
    assert_memory_equal(&theirs, &((struct newer){ 8, 1, 9, 9 }), sizeof(theirs));
    theirs.size = sizeof(theirs);
    assert_ok(gantry_sized_write(&ours, sizeof(ours), &theirs));
    assert_memory_equal(&theirs, &((struct newer){ 16, 1, 2, 0 }), sizeof(theirs));
    assert_fails(gantry_sized_write(&ours, sizeof(ours), NULL), GANTRY_ERR_INVALID_ARGUMENT,
                 "NULL");
}

int test_sized(void)
{
    const struct CMUnitTest sized_tests[] = {
        cmocka_unit_test(options_of_any_release_are_read),
        cmocka_unit_test(an_unknown_option_or_an_unset_size_is_refused),
        cmocka_unit_test(a_result_fills_exactly_the_callers_struct),
    };

    return cmocka_run_group_tests(sized_tests, NULL, NULL);
}
