/* A family of faulty plugins in one file. GANTRY_TEST_FAULT names the member, which passes every
 * call but a few to a correct plugin: the minimal one, or GANTRY_TEST_BASE_PLUGIN. */
#ifndef GANTRY_TESTS_FAULTY_H
#define GANTRY_TESTS_FAULTY_H

#include "vendor/nccl_plugin.h"

#include <stdatomic.h>

#define OK GANTRY_PLUGIN_SUCCESS
#define REFUSED GANTRY_PLUGIN_INTERNAL_ERROR

typedef gantry_plugin_result result;

/* Any data call. */
struct op {
    enum {
        PUT,
        PUT_SIGNAL,
        GET
    } kind;
    void *block;
    int context;
    uint32_t peer, options;
    void *source, *target, *signal;
    uint64_t source_offset, target_offset, signal_offset, value;
    size_t bytes;
    uint32_t signal_op;
    bool is_strong;
    void **request;
};

struct fault {
    const char *name;
    result (*post)(struct op op);
    gantry_plugin_rma_v15 slots; /* those that are set replace the correct ones */
};

/* Each ends with a NULL name. */
extern const struct fault data_faults[], setup_faults[];

struct registration {
    void *handle;
    char *base;
    size_t bytes;
    int type;
    uint64_t flags;
};

/* The correct plugin, and what is known of the calls that went to it. */
extern gantry_plugin_rma_v15 correct;
extern struct history {
    void *group;
    uint32_t rank, ranks;
    gantry_plugin_logger logger;
    atomic_int finalized, groups, blocks, destroyed_blocks, in_flight, posts, registered;
    struct registration registrations[4096];
} history;

result forward(struct op op);
const struct registration *registration_of(const void *handle);
bool fault_is(const char *name);

#endif
