/* What every C test includes: cmocka, and a few things that it lacks. */
#ifndef GANTRY_TESTS_HARNESS_H
#define GANTRY_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/macros.h"

#include <gantry/status.h>

#include <stdlib.h>
#include <sys/types.h>

#define TEST_EXIT_SKIPPED 77

/* A failed assertion does not return; static analysis has to be told so. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) ((pointer) ? (void)0 : abort())
#define assert_ok(call) ((call) == GANTRY_OK ? (void)0 : abort())
#else
#define assert_ok(call) test_expect_status(call, GANTRY_OK, NULL, #call, __FILE__, __LINE__)
#endif

/* The call gives `status`, and leaves a message that contains `words`. */
#define assert_fails(call, status, words) \
    test_expect_status(call, status, words, #call, __FILE__, __LINE__)
#define assert_contains(text, words) test_expect_text(text, words, __FILE__, __LINE__)

void test_expect_status(gantry_status found, gantry_status expected, const char *words,
                        const char *call, const char *file, int line);
void test_expect_text(const char *text, const char *words, const char *file, int line);

/* Like cmocka_unit_test(), for a `void f(void)` that runs in a process of its own: settings and
 * libraries are read once a process. Its assertions work on any thread. */
#define isolated_test(function)                                                                \
    {                                                                                          \
        .name = #function, .test_func = test_run_isolated, .initial_state = (void *)(function) \
    }
void test_run_isolated(void **state);

/* Forks; in the child, a failed assertion aborts, and the parent's death kills. */
pid_t test_fork(void);

/* Waits for the child, and fails unless it exited with 0. */
void test_join(pid_t child);

/* Moves a process of one thread to one of the hosts that tests/rma/link/hosts.sh has made. */
void test_enter_host(unsigned host);

/* A path under the build folder, such as "bin/gantry". It lasts until the eighth call after. */
const char *test_build_path(const char *relative);

/* Debian's libfabric takes 0.3 s to start. If over.sh asks for it, this starts it once, before
 * children are forked, and behind Gantry's back, which would read its settings. */
void test_start_libfabric(void);

/* Points a setting at a fake: test_use_fake("GANTRY_CUDA_LIBRARY", "fake_cuda"). */
void test_use_fake(const char *setting, const char *name);

/* Calls a function of the fake CUDA driver, which fakes/cuda/fake_cuda.h declares. */
#define FAKE(function, ...) ((__typeof__(&(function)))find_fake(#function))(__VA_ARGS__)
void *find_fake(const char *name);

/* The entries of a folder such as /proc/self/fd or /proc/self/task. */
size_t test_count_entries(const char *folder);

#endif
