/* NCCL communicators by rank group, made once and cached. gantry/job.h says what a group is.
 *
 * What you get is an ordinary blocking communicator: deadlines are kept by making it on a helper
 * thread. Only NCCL_COMM_BLOCKING=0 or your own `nccl_config` makes it otherwise. Never destroy or
 * abort it through NCCL. NCCL's own rules apply to its use: one thread at a time, and one order of
 * launches on every rank. The calls here are thread-safe. */
#ifndef GANTRY_COMMUNICATOR_H
#define GANTRY_COMMUNICATOR_H

#include <gantry/job.h>

GANTRY_BEGIN_DECLS

typedef struct gantry_comm gantry_comm;
struct ncclComm; /* ncclComm_t points to it */

enum {
    /* Use `device`. Otherwise it is the current context's, or 0 if no context is current. */
    GANTRY_COMM_ON_DEVICE = 1 << 0,
};

typedef struct {
    uint32_t size;
    uint32_t timeout_ms; /* default: GANTRY_COMM_TIMEOUT_MS */
    uint32_t flags;
    int32_t device;  /* a CUDA ordinal */
    const char *tag; /* each tag gives the group another communicator; NULL is "" */
    /* An ncclConfig_t, used only if the communicator has to be made. It is copied, but its
     * strings are not: they must outlive the communicator, and an attempt that timed out. */
    const void *nccl_config;
} gantry_comm_opts;

/* Gives the communicator of a group, on one device's primary context. The first call is collective
 * over the members, and fails on all of them if NCCL fails on one; do not make it during graph
 * capture. Later calls are look-ups that wait for nothing. No group holds up another.
 *
 * A timeout names the missing ranks and caches nothing, so the call may be repeated. After a device
 * reset a new communicator is made. With IS_BUILDING=1 it gives GANTRY_ERR_INVALID_STATE at once.
 * The current context is left as it was. */
GANTRY_API gantry_status gantry_comm_get(gantry_job *job, const uint32_t *ranks, size_t count,
                                         const gantry_comm_opts *opts, gantry_comm **out);

/* Once for each get. It never destroys the communicator, which stays cached. NULL is fine. */
GANTRY_API void gantry_comm_release(gantry_comm *comm);

/* NULL once the communicator has been aborted or shut down. Call it through the same copy of NCCL:
 * the one that your program links, or gantry_library_symbol(). */
GANTRY_API struct ncclComm *gantry_comm_nccl(const gantry_comm *comm);

/* The pointers live until `comm` is released. */
typedef struct {
    uint32_t size;
    uint32_t rank; /* in the group, and so in NCCL */
    uint32_t member_count;
    int32_t device;
    const uint32_t *members; /* their ranks in the job, ascending */
    const char *tag;
    uint32_t nccl_version; /* such as 22809 */
    uint32_t reserved;
} gantry_comm_info;

/* Set out->size first. */
GANTRY_API gantry_status gantry_comm_describe(const gantry_comm *comm, gantry_comm_info *out);

/* Fails if NCCL has met an asynchronous error, such as a lost peer, or if the communicator is gone.
 * Does not block. */
GANTRY_API gantry_status gantry_comm_status(gantry_comm *comm);

/* Evicts the communicator and aborts it, which ends its stuck kernels. No thread may be inside an
 * NCCL call on it. Every member has to do so before the next get can make a new one. NCCL waits for
 * graphs that captured it to be destroyed: after a timeout, the abort goes on in the background.
 * `comm` must still be released. */
GANTRY_API gantry_status gantry_comm_abort(gantry_comm *comm, gantry_deadline deadline);

/* Evicts and destroys all of the job's communicators, released or not; every rank should call it.
 * NCCL may wait for peers, and does wait for graphs that captured a communicator to be destroyed: a
 * timeout names the groups that are left, whose destruction goes on in the background. One that
 * has met an error is aborted instead, and the error returned. Nothing is destroyed at exit. */
GANTRY_API gantry_status gantry_comm_shutdown(gantry_job *job, gantry_deadline deadline);

/* NCCL's own values. Later versions of it add more. */
typedef enum {
    GANTRY_GIN_NONE = 0,
    GANTRY_GIN_PROXY = 2, /* a host thread moves the data, as with Gantry's plugin */
    GANTRY_GIN_GDAKI = 3,
    GANTRY_GIN_GPI = 4,
    GANTRY_GIN_EFA_GDA = 5,
} gantry_gin_type;

/* Such as "proxy"; "unknown" for a value of a later NCCL's. */
GANTRY_API const char *gantry_gin_type_name(gantry_gin_type type);

typedef struct {
    uint32_t size;
    gantry_gin_type type;
    char reason[256]; /* with GANTRY_GIN_NONE, what is known of why; otherwise "" */
} gantry_gin_info;

/* Does NCCL offer GPU-initiated networking on this communicator? Treat it as a collective NCCL
 * call: NCCL 2.28 can only be asked by making a device communicator. After a timeout, NCCL is still
 * inside that call, so the communicator is evicted. Set out->size first. */
GANTRY_API gantry_status gantry_comm_query_gin(gantry_comm *comm, gantry_deadline deadline,
                                               gantry_gin_info *out);

GANTRY_END_DECLS

#endif
