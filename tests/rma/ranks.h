/* Runs a test's body as the ranks of a team, and gives it windows of every kind. */
#ifndef GANTRY_TESTS_RMA_RANKS_H
#define GANTRY_TESTS_RMA_RANKS_H

#include "support/harness.h"

#include <gantry/rma.h>

#include <stdatomic.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
#define MAX_TEST_RANKS 64

/* Generous: a test waits this long only when it is about to fail. */
#define SOON gantry_deadline_after_ms(60000)

/* Shared by the ranks, for what they must say outside the team. */
struct shared_state {
    gantry_team_handle handles[MAX_TEST_RANKS];
    atomic_int pids[MAX_TEST_RANKS];
    atomic_uint listening, stage;
};

struct rank {
    uint32_t rank, size;
    gantry_team *team; /* closed after the body, unless the body sets it to NULL */
    gantry_context *context;
    struct shared_state *shared;
    const void *argument;
};

struct run {
    uint32_t ranks;
    void (*body)(struct rank *me);
    const void *argument;
    bool as_threads;
    bool uses_gpu;
    uint32_t timeout_ms;
    uint64_t killed;                /* a bit for each rank that is to end by SIGKILL */
    void (*prepare)(uint32_t rank); /* in the rank's process, before any call into Gantry */
};

#define RUN(...) run_ranks(&(struct run){ __VA_ARGS__ })
void run_ranks(const struct run *run);

void barrier(struct rank *me);

/* Steps that ranks take in turn without any call into Gantry. */
void reach_stage(struct rank *me, unsigned stage);
void await_stage(struct rank *me, unsigned stage);

/* SIGSTOP. Returns a moment after the rank's first thread has stopped, when the others have too. */
void stop_rank(struct rank *me, uint32_t rank);

/* memory.c */

enum flavour {
    HOST_ALLOCATED,
    HOST_HEAP,
    GPU_ALLOCATED,
    GPU_NEVER_RESET, /* staged, and its signals need no read */
    GPU_PLAIN,       /* cuMemAlloc */
    GPU_SEGMENTS,    /* VMM, over the edges of several allocations */
    FLAVOURS
};
#define HOST_FLAVOURS GPU_ALLOCATED

struct region {
    enum flavour flavour;
    gantry_window *window;
    char *base;
    size_t bytes;
};

#define assert_cuda(call) assert_ok(GANTRY_CUDA(call))

/* The fake driver, unless the tests were started with --real-gpu. */
extern bool on_real_gpu;
void start_gpu(uint32_t rank);
/* For `prepare`: streams then do all of the GPU's work. */
void no_helper(uint32_t rank);

/* Collective; up to 64 MiB, the memory starts zeroed. */
struct region region_open(struct rank *me, enum flavour flavour, size_t bytes);
void region_close(struct region *region);

static inline gantry_place at(const struct region *region, uint64_t offset)
{
    return (gantry_place){ region->window, offset };
}

static inline gantry_signal add_to(const struct region *region, uint64_t offset, uint64_t value)
{
    return (gantry_signal){ at(region, offset), GANTRY_SIGNAL_ADD, value };
}

/* These go behind Gantry's back, as the application would. */
void region_write(const struct region *region, size_t offset, const void *data, size_t bytes);
void region_read(const struct region *region, size_t offset, void *data, size_t bytes);
uint64_t region_word(const struct region *region, size_t offset);
void region_spin_until(const struct region *region, size_t offset, uint64_t at_least);

void make_pattern(void *data, size_t bytes, uint64_t seed);
void region_fill(const struct region *region, size_t offset, size_t bytes, uint64_t seed);
/* Seed 0 expects zeros. */
void region_expect(const struct region *region, size_t offset, size_t bytes, uint64_t seed);

/* Each file's tests. */
int run_contract_tests(void);
int run_model_tests(void);
int run_team_tests(void);
int run_refusal_tests(void);
int run_fault_tests(void);
int run_gpu_tests(void);
int run_signal_tests(void);
int run_limit_tests(void);
int run_connect_tests(void);
int run_staging_tests(void);
int run_mapping_tests(void);
int run_list_tests(void);
int run_stream_tests(void);
int run_liveness_tests(void);
int run_suspension_tests(void);
int run_tcp_tests(void);
int run_wakeup_tests(void);

#endif
