/* What the entry points share. */
#ifndef GANTRY_TESTS_FAKE_CUDA_DRIVER_H
#define GANTRY_TESTS_FAKE_CUDA_DRIVER_H

#include "fakes/cuda/fake_cuda.h"
#include "fakes/cuda/model/model.h"

#pragma GCC visibility push(hidden)

/* A primary context keeps its address through a reset, and no other is ever freed. */
struct CUctx_st {
    unsigned magic;
    atomic_ullong id; /* 0 while it is destroyed */
    int device;
    bool primary;
    size_t retains;
    struct gpu_stream *default_stream;
    struct CUctx_st *next;
};

/* Every entry point starts with one of these. */
#define ENTER()                  \
    GPU_TRY(gpu_call(__func__)); \
    GPU_TRY(gpu_check_started())
#define ENTER_CONTEXT(context) \
    gantry_cu_context context; \
    ENTER();                   \
    GPU_TRY(driver_current(&context))

#define NEED(condition) GPU_TRY((condition) ? 0 : GPU_INVALID_VALUE)
#define NEED_DEVICE(ordinal) GPU_TRY(gpu_device(ordinal) ? 0 : GPU_INVALID_DEVICE)

int driver_current(gantry_cu_context *out);
int driver_stream(gantry_cu_stream stream, struct gpu_stream **out);
int driver_attribute(int attribute, int device); /* -1 if the driver does not know it */
bool driver_has_launches(gantry_cu_stream stream, bool waits);
void driver_check_copy(uintptr_t to, uintptr_t from);
void driver_count_contexts(struct fake_cuda_counts *counts);

#pragma GCC visibility pop

#endif
