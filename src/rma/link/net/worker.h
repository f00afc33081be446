/* Driving a worker. Over TCP a core moves only a few GB/s, so bulk data is spread over I/O threads.
 * They copy without the engine's lock, and take that only to exchange ops and to deliver packets.
 */
#pragma once

#include "rma/link/net/state.h"

/* Under the set-up lock. The worker's fixed members are set. Close it also if opening fails. */
gantry_status gantry_rma_worker_open(struct rma_worker *worker, const struct rma_path *path,
                                     unsigned peers);
void gantry_rma_worker_close(struct rma_worker *worker);

/* Makes a thread that does not have the engine's lock the worker's driver. */
void gantry_rma_worker_lock(struct rma_worker *worker);
void gantry_rma_worker_unlock(struct rma_worker *worker);

/* Under the set-up lock. A region is shared with a recent call that asked for the same. */
gantry_status gantry_rma_worker_add_region(struct rma_worker *worker, char *base, size_t bytes,
                                           bool is_target, struct rma_net_region **out);
void gantry_rma_worker_remove_region(struct rma_worker *worker, struct rma_net_region *region);

/* For the driver. */

/* One round. Returns whether anything moved. */
bool gantry_rma_worker_progress(struct rma_worker *worker);
enum rma_arming gantry_rma_worker_arm(struct rma_worker *worker);
/* Around what needs the engine's lock, which an I/O thread has to take. */
void gantry_rma_worker_enter_engine(struct rma_worker *worker);
void gantry_rma_worker_leave_engine(struct rma_worker *worker);
/* `failure` is NULL if the op succeeded. Otherwise its endpoint fails too. */
void gantry_rma_op_end(struct rma_worker *worker, struct rma_net_op *op, const char *failure);
void gantry_rma_endpoint_fail(struct rma_endpoint *endpoint, const char *failure);

/* With the engine's lock. */

/* NULL if memory is short. */
struct rma_net_op *gantry_rma_op_new(struct rma_net_link *link);
/* Gives back an op that was never started, and all that it keeps. */
void gantry_rma_op_free(struct rma_net_domain *domain, struct rma_net_op *op);
void gantry_rma_op_start(struct rma_net_op *op, struct rma_endpoint *endpoint);
/* Asks the driver to close it. Returns whether that is done. */
bool gantry_rma_endpoint_close(struct rma_endpoint *endpoint);
