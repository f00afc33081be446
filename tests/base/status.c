#include "suites.h"

#include "base/status.h"

#include <errno.h>
#include <pthread.h>

static void *fail_elsewhere(void *was_empty)
{
    *(bool *)was_empty = gantry_last_error()[0] == '\0';
    gantry_fail(GANTRY_ERR_TIMEOUT, "theirs");
    return NULL;
}

static void every_status_has_words_of_its_own(void **state)
{
    for (gantry_status a = GANTRY_OK; a <= GANTRY_ERR_SYSTEM; a++) {
        for (gantry_status b = a + 1; b <= GANTRY_ERR_SYSTEM + 1; b++)
            assert_string_not_equal(gantry_status_string(a), gantry_status_string(b));
    }
    assert_string_equal(gantry_status_string((gantry_status)-1), "unknown status");
}

static void each_thread_has_its_own_message(void)
{
    bool was_empty = false;
    pthread_t thread;

    gantry_fail(GANTRY_ERR_CORRUPT, "ours");
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, &was_empty), 0);
    pthread_join(thread, NULL);
    assert_true(was_empty);
    assert_string_equal(gantry_last_error(), "ours");
}

static void a_message_may_quote_the_last_one(void **state)
{
    gantry_fail(GANTRY_ERR_CORRUPT, "cause");
    assert_int_equal(gantry_fail(GANTRY_ERR_VENDOR, "rank %d: %s", 3, gantry_last_error()),
                     GANTRY_ERR_VENDOR);
    assert_string_equal(gantry_last_error(), "rank 3: cause");
}

static void a_message_is_one_bounded_line(void **state)
{
    gantry_fail(GANTRY_ERR_CORRUPT, "%s", "a\nb\033[0m");
    assert_string_equal(gantry_last_error(), "a?b?[0m");
    gantry_fail(GANTRY_ERR_CORRUPT, "%5000d", 1);
    assert_int_equal(strlen(gantry_last_error()), GANTRY_MESSAGE_BYTES - 1);
}

static void errno_picks_the_status_and_ends_the_message(void **state)
{
    errno = ENOENT;
    assert_fails(gantry_fail_errno("cannot open %s", "x"), GANTRY_ERR_NOT_FOUND,
                 "cannot open x: No such file");
    errno = EACCES;
    assert_int_equal(gantry_fail_errno("x"), GANTRY_ERR_PERMISSION);
    errno = ENOMEM;
    assert_int_equal(gantry_fail_errno("x"), GANTRY_ERR_NO_MEMORY);
    errno = EPIPE;
    assert_int_equal(gantry_fail_errno("x"), GANTRY_ERR_SYSTEM);
}

int test_status(void)
{
    const struct CMUnitTest status_tests[] = {
        cmocka_unit_test(every_status_has_words_of_its_own),
        isolated_test(each_thread_has_its_own_message),
        cmocka_unit_test(a_message_may_quote_the_last_one),
        cmocka_unit_test(a_message_is_one_bounded_line),
        cmocka_unit_test(errno_picks_the_status_and_ends_the_message),
    };

    return cmocka_run_group_tests(status_tests, NULL, NULL);
}
