/* Real operations on shared handles, each checked against the CPU. */
#ifndef GANTRY_TESTS_GPU_HANDLE_OPERATIONS_H
#define GANTRY_TESTS_GPU_HANDLE_OPERATIONS_H

#include "support/harness.h"

#include <gantry/check.h>
#include <gantry/handles.h>

#include <cuda.h>

void *vendor_symbol(gantry_library library, const char *name);

/* Calls a vendor's function in the copy that Gantry uses, and expects success. The vendors' headers
 * add the version suffix by macro, before the name becomes text. */
#define AS_TEXT(name) #name
#define VENDOR(library, name) \
    ((__typeof__(&name))vendor_symbol(GANTRY_LIBRARY_##library, AS_TEXT(name)))
#define CALL(library, name, ...) \
    assert_ok(GANTRY_RESULT(library, VENDOR(library, name)(__VA_ARGS__), #name))

/* A long inner dimension makes cuBLAS split the sum, which is what it needs a workspace for. */
enum {
    ROWS = 32,
    COLUMNS = 24,
    INNER = 8192
};

enum operation {
    GEMM,
    LT_MATMUL,
    RELU,
    OPERATIONS
};

/* Inputs, and an output for each operation, on a stream of their own. */
struct problem {
    CUstream stream;
    CUdeviceptr a, b, outputs[OPERATIONS];
    float product[ROWS * COLUMNS], rectified[ROWS * COLUMNS];
};

/* In the current context. */
struct problem *problem_create(uint64_t seed);
void problem_destroy(struct problem *problem);

void problem_enqueue(const struct problem *problem, gantry_scope *scope, CUstream stream,
                     enum operation operation);

/* Waits for the stream, compares the output, and spoils it for the next run. */
void problem_check(const struct problem *problem, CUstream stream, enum operation operation);

#endif
