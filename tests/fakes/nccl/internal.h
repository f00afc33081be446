#ifndef GANTRY_TESTS_FAKE_NCCL_INTERNAL_H
#define GANTRY_TESTS_FAKE_NCCL_INTERNAL_H

#include "fakes/nccl/fake_nccl.h"

#define MAX_RANKS 16
#define CHUNK_BYTES 16384

/* What a communicator's ranks share, in a memfd that the id leads to. */
struct clique {
    atomic_int rank_count;
    struct seat {
        atomic_bool is_taken, has_joined, has_left;
        atomic_uint step; /* counts the barriers that the rank has reached */
        char place[160];  /* its host and GPU */
        size_t count;     /* of the all-reduce that it is in */
        unsigned char chunk[CHUNK_BYTES];
    } seats[MAX_RANKS];
};

struct ncclComm {
    struct ncclComm *next; /* records are never freed, so that a stale pointer is recognised */
    struct clique *clique;
    int rank, rank_count, device;
    unsigned long long context_id;
    bool is_blocking;
    atomic_bool is_dead, is_busy, is_captured;
    atomic_int async_error;
};

/* Counts the call, and returns from it with any failure that a test has asked for. */
#define ENTER()                           \
    do {                                  \
        int code_ = nccl_enter(__func__); \
        if (code_)                        \
            return code_;                 \
    } while (0)
int nccl_enter(const char *function);

/* Sets what ncclGetLastError() gives, and returns `code`. */
int nccl_warn(int code, const char *text);

int nccl_version(void);
void nccl_nap(void);
void nccl_wait_if_stalled(const char *function, int device);
int nccl_take_init_failure(int device);

void nccl_check(struct ncclComm *comm);

/* Checks it, and brackets a call that no other thread may overlap. */
void nccl_begin(struct ncclComm *comm);
void nccl_end(struct ncclComm *comm);

#endif
