#ifndef GANTRY_TESTS_BASE_SUITES_H
#define GANTRY_TESTS_BASE_SUITES_H

#include "support/harness.h"

#include <string.h>

#define OLD_CUBLAS "tests/fakes/copies/12/libcublas.so.12"
#define NEW_CUBLAS "tests/fakes/copies/13/libcublas.so.13"

/* Runs `action` in a child. Returns its wait status, and gives what it wrote to standard error. */
int capture_errors(void (*action)(void), char text[static 512]);

/* Each returns the number of tests that failed. Settings and libraries are read once a process, so
 * every test that touches them is isolated. */
int test_check(void);
int test_loader(void);
int test_log(void);
int test_settings(void);
int test_sized(void);
int test_status(void);
int test_system(void);

#endif
