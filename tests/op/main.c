#include "suites.h"

static void building_follows_the_variable_as_it_changes(void)
{
    static const char *const others[] = { "0", "", "true", "11" };

    unsetenv("IS_BUILDING");
    assert_false(gantry_engine_is_building());
    setenv("IS_BUILDING", "1", 1);
    assert_true(gantry_engine_is_building());
    for (size_t i = 0; i < GANTRY_LENGTH(others); i++) {
        setenv("IS_BUILDING", others[i], 1);
        assert_false(gantry_engine_is_building());
    }
    setenv("IS_BUILDING", "1\r", 1);
    assert_true(gantry_engine_is_building());
}

int main(void)
{
    const struct CMUnitTest building[] = {
        isolated_test(building_follows_the_variable_as_it_changes),
    };

    return cmocka_run_group_tests(building, NULL, NULL) + test_dims() + test_dtype() +
               test_field_get() + test_field_schema() + test_hash() + test_serialize() +
               test_serialize_random() + test_workspace() >
           0;
}
