/* Deadlines, threads and the version. */
#include "suites.h"

#include "base/thread.h"

#include <gantry/deadline.h>
#include <gantry/version.h>

#include <signal.h>
#include <stdio.h>

static void *note_blocked_signals(void *out)
{
    pthread_sigmask(SIG_SETMASK, NULL, out);
    return NULL;
}

static void deadlines_count_down_and_saturate(void **state)
{
    assert_int_equal(gantry_deadline_left_ms(gantry_deadline_after_ms(0)), 0);
    assert_in_range(gantry_deadline_left_ms(gantry_deadline_after_ms(3600000)), 3000000, 3600000);
    assert_int_equal(gantry_deadline_after_ms(UINT64_MAX).ns, UINT64_MAX);
    assert_int_equal(gantry_deadline_after_ms(UINT64_MAX / 1000000).ns, UINT64_MAX);
}

static void our_threads_leave_signals_to_the_host_program(void)
{
    sigset_t theirs, ours;
    pthread_t thread;

    sigemptyset(&ours);
    pthread_sigmask(SIG_SETMASK, &ours, NULL);
    assert_ok(gantry_thread_start("gantry-test", note_blocked_signals, &theirs, &thread));
    pthread_join(thread, NULL);
    note_blocked_signals(&ours);
    assert_true(sigismember(&theirs, SIGINT) && !sigismember(&theirs, SIGSEGV));
    assert_false(sigismember(&ours, SIGINT));
}

static void the_header_and_the_build_agree_on_the_version(void **state)
{
    char text[32];

    snprintf(text, sizeof(text), "%d.%d.%d", GANTRY_VERSION_MAJOR, GANTRY_VERSION_MINOR,
             GANTRY_VERSION_PATCH);
    assert_string_equal(gantry_version(), text);
}

int test_system(void)
{
    const struct CMUnitTest system_tests[] = {
        cmocka_unit_test(deadlines_count_down_and_saturate),
        isolated_test(our_threads_leave_signals_to_the_host_program),
        cmocka_unit_test(the_header_and_the_build_agree_on_the_version),
    };

    return cmocka_run_group_tests(system_tests, NULL, NULL);
}
