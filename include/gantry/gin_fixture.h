/* A fixture for tests of your own on any GIN or RMA plugin, with no NCCL. It is the one that
 * `gantry conform` uses. It takes the plugin through NCCL's life cycle, on any ABI version from
 * Gin v11 to Rma v17, with the ranks of a job.
 *
 * One thread at a time uses a fixture and its buffers. A plugin that crashes or hangs in a call
 * takes the test with it. The plugin's messages go to Gantry's log, and its warning about a failed
 * call ends the error's message.
 *
 * Errors:
 *  - GANTRY_ERR_VENDOR: a call of the plugin, or of the GPU's driver, failed. */
#ifndef GANTRY_GIN_FIXTURE_H
#define GANTRY_GIN_FIXTURE_H

#include <gantry/job.h>

GANTRY_BEGIN_DECLS

typedef struct gantry_gin_fixture gantry_gin_fixture;
typedef struct gantry_gin_buffer gantry_gin_buffer;

typedef struct {
    uint32_t size;
    uint32_t contexts;  /* default: 1 */
    const char *plugin; /* a path, a file's name, or the NAME of libnccl-rma-NAME.so and its kin */
    const char *abi;    /* such as "rma-v14"; default: the newest that the plugin has */
    gantry_job *job;    /* its ranks all take part; it must outlive the fixture */
    gantry_memory_kind memory; /* of buffers; default: host. Ranks take the GPUs in turn */
    uint32_t timeout_ms;       /* for other ranks to come; default: GANTRY_TIMEOUT_MS */
} gantry_gin_fixture_opts;

/* Loads the plugin, starts its net table if it has one, and calls init, listen, connect and
 * createContext. Collective. A GPU that it uses is left selected on the calling thread.
 *
 * Errors:
 *  - GANTRY_ERR_INVALID_ARGUMENT: an option is wrong.
 *  - GANTRY_ERR_NOT_FOUND: there is no such plugin, ABI version in it, or GPU.
 *  - GANTRY_ERR_CORRUPT: the file cannot be loaded, or a required call is NULL.
 *  - GANTRY_ERR_NOT_SUPPORTED: the plugin declines a rank's host, has no data path on the host, or
 *    has one context where more are asked for.
 *  - GANTRY_ERR_NO_LIBRARY, GANTRY_ERR_NO_SYMBOL: the GPU's driver is missing.
 *  - Those of gantry_job_allgather(). */
GANTRY_API gantry_status gantry_gin_fixture_open(const gantry_gin_fixture_opts *opts,
                                                 gantry_gin_fixture **out);

/* Waits for this rank's requests and for the other ranks. Then it calls destroyContext, closes the
 * buffers that are left, and calls closeColl and finalize. Collective. The fixture is freed
 * whatever the outcome, which is the first failure. NULL is fine.
 *
 * Errors:
 *  - Those of gantry_gin_fixture_drain(), gantry_gin_fixture_barrier() and
 *    gantry_gin_buffer_close(). */
GANTRY_API gantry_status gantry_gin_fixture_close(gantry_gin_fixture *fixture);

enum {
    GANTRY_GIN_HAS_GET = 1 << 0,
    GANTRY_GIN_HAS_FLUSH = 1 << 1,
    GANTRY_GIN_HAS_DMABUF = 1 << 2,
};

/* The pointers live as long as the fixture. */
typedef struct {
    uint32_t size;
    uint32_t rank;
    uint32_t ranks;
    uint32_t features;   /* GANTRY_GIN_HAS_... */
    uint32_t depth;      /* the requests that may be in flight for each context and peer */
    int32_t last_result; /* the ncclResult_t of the latest call that failed, or 0 */
    const char *abi;
    /* For calls that the fixture does not make: the plugin's own table and objects. */
    const void *table;
    void *coll_comm;
    void *gin_ctx;
} gantry_gin_fixture_info;

/* Set out->size first.
 *
 * Errors:
 *  - GANTRY_ERR_INVALID_ARGUMENT: a pointer is NULL, or out->size is wrong. */
GANTRY_API gantry_status gantry_gin_fixture_describe(const gantry_gin_fixture *fixture,
                                                     gantry_gin_fixture_info *out);

/* Waits for the other ranks, through the job and not the plugin. Collective. Meanwhile another
 * thread makes the plugin's progress call, as under NCCL.
 *
 * Errors:
 *  - Those of gantry_job_allgather(). */
GANTRY_API gantry_status gantry_gin_fixture_barrier(gantry_gin_fixture *fixture);

enum {
    /* Starts as zeros, and is allocated and flagged as NCCL's signal buffers are. */
    GANTRY_GIN_BUFFER_SIGNALS = 1 << 0,
    /* In host memory, whatever the fixture's kind. */
    GANTRY_GIN_BUFFER_HOST = 1 << 1,
    /* Registered with regMrSymDmaBuf in place of regMrSym. */
    GANTRY_GIN_BUFFER_DMABUF = 1 << 2,
};

/* The seed that stands for sentinel bytes, 0xCC, in place of a pattern. */
#define GANTRY_GIN_SENTINEL 0

/* Allocates a buffer as NCCL would, fills it with sentinel bytes, and registers it. Collective:
 * when it returns, every rank's is ready. `flags` are GANTRY_GIN_BUFFER_...
 *
 * Errors:
 *  - GANTRY_ERR_NOT_SUPPORTED: the plugin or the machine does not offer that kind of registration.
 *  - GANTRY_ERR_INVALID_ARGUMENT: `bytes` is 0, or a flag is unknown.
 *  - Those of gantry_gin_fixture_barrier(). */
GANTRY_API gantry_status gantry_gin_buffer_open(gantry_gin_fixture *fixture, size_t bytes,
                                                uint32_t flags, gantry_gin_buffer **out);

/* Deregisters and frees the buffer, whatever the outcome. No operation on it may be in flight on
 * any rank. NULL is fine.
 *
 * Errors:
 *  - GANTRY_ERR_CORRUPT: something wrote to the sentinel bytes past its end. */
GANTRY_API gantry_status gantry_gin_buffer_close(gantry_gin_buffer *buffer);

/* Returns the plugin's handle of the registration. */
GANTRY_API void *gantry_gin_buffer_handle(const gantry_gin_buffer *buffer);

/* Returns the buffer's address, in host or GPU memory. */
GANTRY_API void *gantry_gin_buffer_address(const gantry_gin_buffer *buffer);

/* Copy to and from the buffer, wherever it is. They have finished when they return.
 *
 * Errors:
 *  - GANTRY_ERR_INVALID_ARGUMENT: the range is not within the buffer. */
GANTRY_API gantry_status gantry_gin_buffer_write(gantry_gin_buffer *buffer, size_t offset,
                                                 size_t bytes, const void *in);
GANTRY_API gantry_status gantry_gin_buffer_read(gantry_gin_buffer *buffer, size_t offset,
                                                size_t bytes, void *out);

/* Fills the range with the pattern of that seed, which starts at `offset`.
 *
 * Errors:
 *  - GANTRY_ERR_INVALID_ARGUMENT: the range is not within the buffer. */
GANTRY_API gantry_status gantry_gin_buffer_fill(gantry_gin_buffer *buffer, size_t offset,
                                                size_t bytes, uint64_t seed);

/* Polls the plugin until the range holds the pattern of that seed. With a deadline that has passed
 * it looks once, and calls nothing of the plugin's.
 *
 * Errors:
 *  - GANTRY_ERR_CORRUPT: it does not at the deadline. The message has the first wrong byte.
 *  - GANTRY_ERR_INVALID_ARGUMENT: the range is not within the buffer. */
GANTRY_API gantry_status gantry_gin_buffer_verify(gantry_gin_buffer *buffer, size_t offset,
                                                  size_t bytes, uint64_t seed,
                                                  gantry_deadline deadline);

/* Polls the plugin until the 64-bit word at `offset` is at least `value`, and gives the word unless
 * `out` is NULL. A `value` of 0 only reads it.
 *
 * Errors:
 *  - GANTRY_ERR_TIMEOUT: it is still less at the deadline.
 *  - GANTRY_ERR_INVALID_ARGUMENT: the word is not aligned, or not within the buffer. */
GANTRY_API gantry_status gantry_gin_buffer_wait_signal(gantry_gin_buffer *buffer, size_t offset,
                                                       uint64_t value, gantry_deadline deadline,
                                                       uint64_t *out);

typedef enum {
    GANTRY_GIN_PUT = 0,   /* iput, or iputSignal if there is a `signal` */
    GANTRY_GIN_GET = 1,   /* iget: the source is the peer's */
    GANTRY_GIN_FLUSH = 2, /* iflush, with the handle of `target` */
} gantry_gin_op_kind;

enum {
    GANTRY_GIN_OP_WEAK = 1 << 0,         /* the signal is weak; from Rma v14 on */
    GANTRY_GIN_OP_MORE_FOLLOWS = 1 << 1, /* from Rma v15 on */
};

/* The numbers reach the plugin unchecked, so that wrong ones can be tried. A NULL buffer gives a
 * NULL handle. */
typedef struct {
    uint32_t size;
    gantry_gin_op_kind kind;
    uint32_t peer;
    int32_t context;
    gantry_gin_buffer *source, *target, *signal;
    uint64_t source_offset, target_offset, signal_offset;
    uint64_t bytes;
    uint64_t signal_value;
    uint32_t signal_op; /* NCCL's: 1 adds one, and is the default; 2 adds the value */
    uint32_t flags;     /* GANTRY_GIN_OP_... */
} gantry_gin_op;

/* Makes one data call, and keeps its request. It never waits, so it may exceed the plugin's depth.
 *
 * Errors:
 *  - GANTRY_ERR_NOT_SUPPORTED: the ABI version or the plugin has no such call.
 *  - GANTRY_ERR_INVALID_ARGUMENT: the kind or a flag is unknown. */
GANTRY_API gantry_status gantry_gin_fixture_post(gantry_gin_fixture *fixture,
                                                 const gantry_gin_op *op);

/* Tests the requests, and makes the progress call, until at most `left` are in flight. A put that
 * is done need not have arrived. A request that fails is dropped.
 *
 * Errors:
 *  - GANTRY_ERR_TIMEOUT: more are in flight at the deadline. */
GANTRY_API gantry_status gantry_gin_fixture_drain(gantry_gin_fixture *fixture, size_t left,
                                                  gantry_deadline deadline);

GANTRY_END_DECLS

#endif
