/* What the network links need of a library: to send a packet, and perhaps to write to registered
 * memory. It must deliver each once, or fail the endpoint. It may deliver them in any order. */
#pragma once

#include "base/settings.h"
#include "rma/link/net/packet.h"
#include "rma/link/net/path.h"
#include "rma/os/list.h"

#include <pthread.h>
#include <stdatomic.h>

#define RMA_MAX_IO_THREADS 8
#define RMA_MAX_ENDPOINTS (1 + RMA_MAX_IO_THREADS) /* of one link */
#define RMA_MAX_DEVICES 4
#define RMA_MAX_ADDRESS_BYTES 2048
#define RMA_MAX_KEY_BYTES 256
/* The transport may use this much in front of a packet that has a region. */
#define RMA_PACKET_HEADROOM 256

/* Unused bytes are zero. */
struct rma_device {
    char name[64];                 /* "PROVIDER/DEVICE"; two ends must have the same provider */
    struct rma_ip_address address; /* unless it is RDMA */
    bool is_rdma;
};

/* Memory that is registered with one worker. */
struct rma_net_region {
    struct rma_list in_worker;
    unsigned references;
    char *base;
    size_t bytes;
    bool is_target; /* peers may write to it */

    /* Set by the transport. */
    void *handle;
    size_t key_bytes; /* of a target: what a peer needs in order to write */
    uint8_t key[RMA_MAX_KEY_BYTES];
};

/* A peer's region, as the transport has made it from the key. */
struct rma_net_remote {
    uint64_t address, key;
    bool is_valid;
};

/* A worker is the library's state for one device, with its own connections. One thread at a time
 * drives it. The worker in slot 0 is driven under the engine's lock, and each other by its own I/O
 * thread, under `lock`. */
struct rma_worker {
    /* Fixed. */
    const struct rma_transport *transport;
    struct rma_net_domain *domain;
    struct rma_device device;
    unsigned slot;

    /* Set by the transport when it opens the worker. */
    void *state;
    int events;          /* readable when there is work, once armed; -1 if it has to be polled */
    size_t packet_bytes; /* the most that it sends or receives in one */
    bool can_write;      /* if not, a packet may have a tail, and nothing is registered */
    bool notifies;       /* a write can tell its target the op's tag */
    bool needs_regions;  /* also for what it sends */

    /* Under the set-up lock. */
    unsigned references;
    struct rma_list regions;
    struct rma_net_region *buffers, *outgoing, *staging;

    /* The driver's. */
    struct rma_list endpoints;
    struct rma_list queued, posted, ended; /* ops */
    unsigned pass;
    bool has_news; /* for the engine */
    bool is_closing_endpoints;

    /* Under the engine's lock. */
    struct rma_list in_domain;
    struct rma_list handed_over; /* ops that the I/O thread has yet to take */
    bool must_close_endpoints;

    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock;
    int doorbell;
    atomic_bool is_called, is_asleep, is_stopping;
    atomic_uint waiting_for_lock;
};

/* One link's connection on one worker. */
struct rma_endpoint {
    struct rma_worker *worker;
    struct rma_list in_worker;
    bool is_passive;                 /* it waits for the other end to connect */
    uint8_t token[RMA_SECRET_BYTES]; /* the passive end's secret */
    struct rma_net_remote buffers;   /* the peer's */

    /* Set by the transport. */
    void *state;
    char name[64];
    bool is_revoked; /* once closed: nothing can be read or written through it any more */

    /* The driver's. `failure` is fixed once `has_failed` is set. */
    unsigned blocked_in; /* the pass in which the transport last took no more */
    atomic_bool has_failed;
    char failure[96];

    /* Under the engine's lock. */
    unsigned ops;
    bool owes_hello, owes_welcome, is_wired;
    bool may_be_written; /* the peer was dropped while it may have had more to send */
    uint64_t closing_since;
    bool is_closed;
};

/* A packet to send, or a write. */
struct rma_net_op {
    void *scratch[16]; /* the transport's */
    struct rma_list in_worker;
    struct rma_endpoint *endpoint; /* NULL if the op has outlasted it */

    char *data;
    size_t bytes;
    const struct rma_net_region *region; /* holds the data, if the worker needs regions */
    const void *tail;                    /* of a packet */
    size_t tail_bytes;
    struct rma_net_remote target; /* valid for a write; its address is that of the first byte */
    uint32_t tag;
    bool has_tag; /* if not, a write ends only once it has been delivered */

    /* What the op keeps until it ends. */
    struct rma_net_link *link;
    char *pages;
    struct rma_net_tx *message;
    struct rma_net_window *windows[2];
    char head[RMA_PACKET_OVERHEAD];
};

struct rma_transport {
    const char *name;
    enum gantry_setting threads;
    unsigned endpoint_descriptors; /* the most that one has open */

    /* These three run under the set-up lock. */

    /* Loads the library. Gives the RDMA devices nearest to the GPU, or else one for the path. */
    gantry_status (*find_devices)(const struct rma_path *path,
                                  struct rma_device devices[RMA_MAX_DEVICES], unsigned *count);
    /* `peers` is the size of the first team that uses it. It is closed also if this fails. */
    gantry_status (*open)(struct rma_worker *worker, const struct rma_path *path, unsigned peers);
    void (*close)(struct rma_worker *worker);

    /* In a child that was forked while it had a worker. */
    void (*forked)(void);

    /* The rest run as the worker's driver. */

    /* Returns whether anything moved. */
    bool (*progress)(struct rma_worker *worker);
    /* Before a sleep. */
    enum rma_arming {
        RMA_ARMED,
        RMA_HAS_WORK,
        RMA_MUST_POLL
    } (*arm)(struct rma_worker *worker);

    /* Gives the address, of at most RMA_MAX_ADDRESS_BYTES, that the other end connects to. */
    gantry_status (*prepare)(struct rma_endpoint *endpoint, void *address, size_t *bytes);
    gantry_status (*connect)(struct rma_endpoint *endpoint, const void *address, size_t bytes);
    /* Undoes those two, whichever happened. It is called again until it returns true, which it must
     * do within a few seconds, even if ops are left. */
    bool (*disconnect)(struct rma_endpoint *endpoint, uint64_t waited_ns);

    /* False if it has to be tried again. Otherwise the transport ends the op, now or later. */
    bool (*post)(struct rma_net_op *op);

    gantry_status (*add_region)(struct rma_worker *worker, struct rma_net_region *region);
    void (*remove_region)(struct rma_worker *worker, struct rma_net_region *region);
    /* The key is not trusted. */
    gantry_status (*add_remote)(struct rma_endpoint *endpoint, const void *key, size_t bytes,
                                struct rma_net_remote *out);
    void (*remove_remote)(struct rma_worker *worker, struct rma_net_remote *remote);
};
