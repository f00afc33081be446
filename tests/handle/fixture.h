#ifndef GANTRY_TESTS_HANDLE_FIXTURE_H
#define GANTRY_TESTS_HANDLE_FIXTURE_H

#include "fakes/cublas/fake_cublas.h"
#include "fakes/cudnn/fake_cudnn.h"
#include "support/harness.h"

#include <gantry/handles.h>

#include <pthread.h>

#define OK(call) assert_int_equal(call, 0)
#define MIB ((size_t)1 << 20)
#define PER_THREAD_STREAM ((gantry_cu_stream)GANTRY_CU_STREAM_PER_THREAD)

gantry_cu_stream new_stream(void);

/* Gets a handle, and checks it as an operation on `stream` would. */
gantry_cublas_handle get_cublas(gantry_scope *scope, gantry_cu_stream stream);
void *get_workspace(gantry_scope *scope, gantry_cu_stream stream);
void get_all(gantry_scope *scope, gantry_cu_stream stream);

/* Also checks that the counts add up. */
gantry_handles_info stats(void);

pthread_t start_thread(void *(*run)(void *), void *argument);
void *on_thread(void *(*run)(void *), void *argument);

/* Thread functions: they take a stream, and give the handle or the workspace. */
void *thread_get_all(void *stream);
void *thread_get_workspace(void *stream);

void begin_capture(gantry_cu_stream stream);
void assert_capture_survives(gantry_cu_stream stream);

/* An allocator over cuMemAlloc that keeps books. */
struct ledger {
    size_t allocated, released, offset;
    gantry_cu_stream stream;
    bool refuses;
};
gantry_allocator ledger_allocator(struct ledger *ledger);

int run_attribute_tests(void);
int run_context_tests(void);
int run_failure_tests(void);
int run_lifetime_tests(void);
int run_scope_tests(void);
int run_thread_tests(void);
int run_workspace_tests(void);

#endif
