/* What the host shares with the helper kernel of kernels.cu. Each block of a launch serves a
 * mailbox of its own, so a block that cannot start holds up no other. */
#pragma once

#include <stdint.h>

#define RMA_HELPER_THREADS 512
#define RMA_HELPER_COMMANDS 128
#define RMA_HELPER_LIFE_NS 10000000    /* a launch leaves after this long, however busy it is */
#define RMA_HELPER_PREEMPTED_NS 200000 /* a block that was suspended this long leaves */

/* The launches that can run side by side. */
enum rma_grid {
    RMA_GRID_SMALL,     /* one block, for any traffic */
    RMA_GRID_MEDIUM,    /* a few more, for a backlog */
    RMA_GRID_LARGE,     /* enough for the memory's bandwidth, for large copies within the GPU */
    RMA_GRID_LARGE_OWN, /* the same in our own context, if the primary one is not to be used */
    RMA_GRIDS
};

enum {
    RMA_COMMAND_IMMEDIATE = 1,  /* `source` holds the bytes, which spares a read over PCIe */
    RMA_COMMAND_LEAVES_GPU = 2, /* the target may be in host memory or on another GPU */
};

/* The GPU reads each half at once. A half is valid when its tag is the command's number, counted
 * from 1, so the host writes the tags last. An add follows the mailbox's earlier copies, and its
 * earlier adds of the same `order`. */
struct rma_command {
    uint64_t target;
    union {
        struct {
            uint32_t bytes; /* 0: adds `source` to the word at `target` */
            uint32_t first_tag;
        };
        uint64_t first_tagged;
    };
    uint64_t source;
    union {
        struct {
            uint16_t flags, order;
            uint32_t second_tag;
        };
        uint64_t second_tagged;
    };
};

/* In pinned host memory. The block writes the four words, except that the host sets `finished`
 * before a launch. */
struct rma_mailbox {
    uint64_t finished;     /* the number of the last command done */
    uint64_t copied;       /* if higher: only adds are not done, up to this command */
    uint64_t presence;     /* twice the launch's number, less one while the block runs */
    uint64_t preempted_ns; /* once it has left: how long it was suspended, or 0 */
    uint64_t padding[12];
    struct rma_command commands[RMA_HELPER_COMMANDS];
};

struct rma_helper_launch {
    struct rma_mailbox *mailboxes;
    uint64_t number;  /* among the grid's launches, from 1 */
    uint32_t idle_ns; /* the blocks leave when none has had work for this long */
    uint32_t grid, blocks;
};
