/* A send or a fetch that UCX may be working on. All of this needs the engine's lock.
 * Any failure breaks the channel, and so reaches every link on it. */
#ifndef GANTRY_RMA_UCX_OPERATION_H
#define GANTRY_RMA_UCX_OPERATION_H

#include <stdbool.h>
#include <stddef.h>

struct gantry_ucx_channel;

/* Zeroed, it has ended. */
struct gantry_ucx_operation {
    void *request;
    struct ucp_mem *registration;
};

/* The header and the data must last until the operation has ended. Data that is not eager stays
 * where it is until the receiver fetches it. */
void gantry_ucx_operation_send(struct gantry_ucx_operation *operation,
                               struct gantry_ucx_channel *channel, const void *header,
                               size_t header_bytes, const void *data, size_t bytes, bool is_eager);

/* Uses up `remote`. */
void gantry_ucx_operation_fetch(struct gantry_ucx_operation *operation,
                                struct gantry_ucx_channel *channel, void *remote, void *target,
                                size_t bytes);

/* Whether it has ended, or has been given up. It is then zeroed. */
bool gantry_ucx_operation_reap(struct gantry_ucx_operation *operation,
                               struct gantry_ucx_channel *channel, bool gives_up);

#endif
