/* One-sided put, get and signal between the ranks of a team, on host and GPU memory.
 *
 * The contract:
 *  - Whoever sees a signal also sees its payload, and every put and signal that the same origin
 *    posted earlier to that rank on that context. Nothing else is ordered.
 *  - No update is lost among competing signallers.
 *  - The owner may overwrite a signal word while no signal to it is in flight; it then counts on
 *    from the new value.
 *  - The target makes no call for data to arrive, whatever its GPU is running.
 *  - A finished request means that the data is at its target, and the signal applied.
 *  - Any number of requests may be in flight. Posting never waits for a peer.
 *
 * Ranks are processes or threads. Every call is thread-safe, except that a team's collective calls
 * are made one at a time, in the same order on every rank, and that nothing is used while or after
 * it is closed. A child of fork() cannot use its parent's teams. It may make new ones, but no
 * UCX link if its parent had one. */
#ifndef GANTRY_RMA_H
#define GANTRY_RMA_H

#include <gantry/deadline.h>
#include <gantry/status.h>

GANTRY_BEGIN_DECLS

/* Teams */

typedef struct gantry_listener gantry_listener;
typedef struct gantry_team gantry_team;

/* Says how to reach one listener. It holds the secret that admits peers: give it only to them. */
typedef struct {
    unsigned char bytes[128];
} gantry_team_handle;

/* A listener serves one gantry_team_connect(), and may be closed as soon as that returns. */
GANTRY_API gantry_status gantry_listener_open(gantry_team_handle *handle, gantry_listener **out);
GANTRY_API void gantry_listener_close(gantry_listener *listener);

typedef struct {
    uint32_t size;
    /* Bounds connecting, registering, and a peer's silence. Default: GANTRY_TIMEOUT_MS. */
    uint32_t timeout_ms;
} gantry_team_opts;

/* Collective. `handles` holds every rank's handle in rank order, exchanged by any means.
 * Ranks call those before them, so the last handle is never read, and the last rank may pass a
 * NULL listener: a client joins a server as rank 1 of 2, knowing the server's handle alone. */
GANTRY_API gantry_status gantry_team_connect(gantry_listener *listener,
                                             const gantry_team_handle *handles, uint32_t ranks,
                                             uint32_t rank, const gantry_team_opts *opts,
                                             gantry_team **out);

/* Not collective. Lets posted operations finish, then closes the team's contexts and windows too.
 * Peers learn that this rank has left, which is no fault; their later operations on it fail. */
GANTRY_API void gantry_team_close(gantry_team *team);

GANTRY_API uint32_t gantry_team_rank(const gantry_team *team);
GANTRY_API uint32_t gantry_team_size(const gantry_team *team);

/* The team's first fault, such as a rank that died, or GANTRY_OK. Does not block. The ranks that
 * are left can go on reaching each other through the windows that they have. */
GANTRY_API gantry_status gantry_team_status(const gantry_team *team);

/* Collective, for set-up rather than for speed: `all` gets every rank's `bytes`, at most 4096, in
 * rank order. If a rank is lost, the others still meet, and get GANTRY_ERR_PEER_LOST. After a
 * timeout the ranks are out of step, and the team refuses further collective calls. */
GANTRY_API gantry_status gantry_team_allgather(gantry_team *team, const void *mine, size_t bytes,
                                               gantry_deadline deadline, void *all);

/* Collective: an all-gather of nothing. It does not flush. */
GANTRY_API gantry_status gantry_team_barrier(gantry_team *team, gantry_deadline deadline);

/* Lends the calling thread to the engine for a moment. Never needed, since the engine has a thread
 * of its own, but a caller that is spinning anyway saves that thread's wake-up. Does not block. */
GANTRY_API void gantry_team_progress(gantry_team *team);

/* The strings live as long as the team. */
typedef struct {
    uint32_t size;
    gantry_status status;  /* GANTRY_ERR_PEER_LOST once the rank has died or left */
    const char *host;      /* the rank's host name */
    const char *link;      /* "shm" or "ucx" */
    const char *transport; /* what the link runs on, such as "tcp/eth0" */
    const char *reason;    /* why that link was chosen */
} gantry_peer_info;

/* Set out->size first. */
GANTRY_API gantry_status gantry_team_describe_peer(const gantry_team *team, uint32_t rank,
                                                   gantry_peer_info *out);

/* Windows */

typedef struct gantry_window gantry_window;

typedef enum {
    GANTRY_MEMORY_AUTO = 0, /* register: find out from the address; allocate: host */
    GANTRY_MEMORY_HOST = 1,
    GANTRY_MEMORY_CUDA = 2,
    GANTRY_MEMORY_HIP = 3,
} gantry_memory_kind;

enum {
    /* A promise that signal words here start at zero, and that only signals through this window
     * ever change them. A signal in GPU memory then needs no read, and arrives sooner. */
    GANTRY_WINDOW_NEVER_RESET = 1 << 0,
    /* Do not let peers map this rank's memory; stage the data through the host instead. */
    GANTRY_WINDOW_STAGED = 1 << 1,
    /* `dmabuf_fd` and `dmabuf_offset` describe the memory. */
    GANTRY_WINDOW_DMABUF = 1 << 2,
};

typedef struct {
    uint32_t size;
    gantry_memory_kind memory;
    uint32_t flags;
    int32_t device;         /* allocate: the GPU's ordinal */
    uint64_t dmabuf_offset; /* where the window starts in the dma-buf */
    int32_t dmabuf_fd;      /* stays the caller's, who may close it when the call returns */
    uint32_t reserved;
} gantry_window_opts;

/* Collective; sizes and kinds of memory may differ by rank, and a size may be 0. When it returns,
 * every rank's part is ready; if it fails on one rank, it fails on all. The memory must stay valid
 * until the window is closed. With a dma-buf, a NULL `base` has Gantry map the descriptor.
 * Read-only host memory can only be a source. */
GANTRY_API gantry_status gantry_window_register(gantry_team *team, void *base, size_t bytes,
                                                const gantry_window_opts *opts,
                                                gantry_window **out);

/* The same, on zeroed memory that the window owns and that peers on this host map: the fastest
 * kind. Some ranks may allocate while others register. */
GANTRY_API gantry_status gantry_window_allocate(gantry_team *team, size_t bytes,
                                                const gantry_window_opts *opts,
                                                gantry_window **out);

/* Not collective. Waits for all of this rank's earlier operations, and for every peer's engine to
 * answer. Afterwards peers' operations on this rank's part are refused, and nothing touches the
 * memory, unless a GPU has stalled with copies in hand. */
GANTRY_API void gantry_window_close(gantry_window *window);

/* Where this rank's part starts. */
GANTRY_API void *gantry_window_base(const gantry_window *window);

/* The size of that rank's part; 0 if there is no such rank. */
GANTRY_API size_t gantry_window_size(const gantry_window *window, uint32_t rank);

/* Whether this rank has that rank's part mapped, so that data moves in one copy. */
GANTRY_API bool gantry_window_is_mapped(const gantry_window *window, uint32_t rank);

/* Operations */

typedef struct gantry_context gantry_context;
typedef struct gantry_request gantry_request;

/* A context is one stream of ordering, independent of the others. Not collective. */
GANTRY_API gantry_status gantry_context_open(gantry_team *team, gantry_context **out);

/* Lets posted operations finish, and releases the context's requests. */
GANTRY_API void gantry_context_close(gantry_context *context);

/* A byte of a window. Which rank's part is meant follows from the argument's role. */
typedef struct {
    gantry_window *window;
    uint64_t offset;
} gantry_place;

/* Host memory of the caller's that is in no window. It may be a put's source or a get's target. */
GANTRY_API gantry_place gantry_place_of(const void *host_address);

typedef enum {
    GANTRY_SIGNAL_INCREMENT = 1, /* adds one, and ignores the value */
    GANTRY_SIGNAL_ADD = 2,       /* adds the value, modulo 2^64 */
} gantry_signal_op;

/* An update of a 64-bit word at the peer. The word's address must be a multiple of 8. */
typedef struct {
    gantry_place word;
    gantry_signal_op op;
    uint64_t value;
} gantry_signal;

/* These four post an operation. A bad rank, range, alignment or op is refused as an invalid
 * argument, and changes nothing. Places are ignored when `bytes` is 0. Leave the local memory alone
 * until the operation has finished.
 *
 * `out` may be NULL; a failure is then reported by the next flush. */
GANTRY_API gantry_status gantry_rma_put(gantry_context *context, uint32_t peer, gantry_place target,
                                        gantry_place source, size_t bytes, gantry_request **out);
GANTRY_API gantry_status gantry_rma_get(gantry_context *context, uint32_t peer, gantry_place target,
                                        gantry_place source, size_t bytes, gantry_request **out);
GANTRY_API gantry_status gantry_rma_put_signal(gantry_context *context, uint32_t peer,
                                               gantry_place target, gantry_place source,
                                               size_t bytes, const gantry_signal *signal,
                                               gantry_request **out);
GANTRY_API gantry_status gantry_rma_signal(gantry_context *context, uint32_t peer,
                                           const gantry_signal *signal, gantry_request **out);

#define GANTRY_ANY_RANK UINT32_MAX

/* Posts a request that finishes once all that was posted earlier on the context, to `peer` or to
 * GANTRY_ANY_RANK, has finished. It fails if one of those that had no request of its own failed.
 * A flush of GANTRY_ANY_RANK leaves out failures that were reported before it was posted. */
GANTRY_API gantry_status gantry_rma_flush(gantry_context *context, uint32_t peer,
                                          gantry_request **out);

/* Posts a flush of every peer, and waits for it. */
GANTRY_API gantry_status gantry_context_wait(gantry_context *context, gantry_deadline deadline);

/* Does not block. Once the operation has finished, sets *done, releases the request, and returns
 * the operation's status: so *done is also true when it has failed. */
GANTRY_API gantry_status gantry_request_test(gantry_request *request, bool *done);

/* Releases the request, unless it returns GANTRY_ERR_TIMEOUT. */
GANTRY_API gantry_status gantry_request_wait(gantry_request *request, gantry_deadline deadline);

/* Waits until this rank's word is at least `value`; `seen`, if not NULL, gets the word. It ends
 * early if rank `from` dies or leaves, or, with GANTRY_ANY_RANK, at any fault of the team.
 * Reading a GPU's word may outlast the deadline by half a second. */
GANTRY_API gantry_status gantry_signal_wait(gantry_place word, uint64_t value, uint32_t from,
                                            gantry_deadline deadline, uint64_t *seen);

GANTRY_END_DECLS

#endif
