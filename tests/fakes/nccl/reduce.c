#include "fakes/nccl/internal.h"

#include <string.h>

#define ELEMENT_BYTES 4

union element {
    int32_t integer;
    float real;
};

static int barrier(struct ncclComm *comm)
{
    struct seat *seats = comm->clique->seats;
    unsigned step = ++seats[comm->rank].step;

    for (int i = 0; i < comm->rank_count; i++) {
        for (bool has_left; has_left = seats[i].has_left, seats[i].step < step; nccl_nap()) {
            if (has_left) {
                comm->async_error = GANTRY_NCCL_REMOTE_ERROR;
                return nccl_warn(GANTRY_NCCL_REMOTE_ERROR, "a peer has left");
            }
        }
    }
    return 0;
}

static void sum_chunks(const struct ncclComm *comm, int type, size_t count, union element *sums)
{
    memset(sums, 0, count * ELEMENT_BYTES);
    for (int rank = 0; rank < comm->rank_count; rank++) {
        const struct seat *seat = &comm->clique->seats[rank];

        if (seat->count != comm->clique->seats[comm->rank].count)
            fake_cuda_violation("the ranks of an all-reduce disagree on its size");
        for (size_t i = 0; i < count; i++) {
            union element term;

            memcpy(&term, seat->chunk + i * ELEMENT_BYTES, ELEMENT_BYTES);
            if (type == FAKE_NCCL_INT32)
                sums[i].integer = (int32_t)((uint32_t)sums[i].integer + (uint32_t)term.integer);
            else
                sums[i].real += term.real;
        }
    }
}

static int reduce(struct ncclComm *comm, const char *from, char *to, size_t count, int type)
{
    union element sums[CHUNK_BYTES / ELEMENT_BYTES];
    struct seat *own = &comm->clique->seats[comm->rank];
    int code = 0;

    own->count = count;
    for (size_t done = 0, part; code == 0 && done < count; done += part) {
        part = GANTRY_MIN(count - done, GANTRY_LENGTH(sums));
        fake_cuda_read(own->chunk, from + done * ELEMENT_BYTES, part * ELEMENT_BYTES);
        if ((code = barrier(comm)) != 0)
            break;
        sum_chunks(comm, type, part, sums);
        fake_cuda_write(to + done * ELEMENT_BYTES, sums, part * ELEMENT_BYTES);
        code = barrier(comm);
    }
    return code;
}

int ncclAllReduce(const void *from, void *to, size_t count, int type, int operation,
                  struct ncclComm *comm, gantry_cu_stream stream)
{
    ENTER();
    if (!comm || (type != FAKE_NCCL_INT32 && type != FAKE_NCCL_FLOAT32) ||
        operation != FAKE_NCCL_SUM)
        return GANTRY_NCCL_INVALID_ARGUMENT;
    nccl_begin(comm);
    int code = comm->async_error;

    if (code == 0)
        code = cuStreamSynchronize(stream) == 0 ? reduce(comm, from, to, count, type)
                                                : GANTRY_NCCL_UNHANDLED_CUDA_ERROR;
    nccl_end(comm);
    return code == 0 && !comm->is_blocking ? GANTRY_NCCL_IN_PROGRESS : code;
}
