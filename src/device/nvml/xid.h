/* Xid events. The driver queues them once a GPU is registered; each poll empties the queue. */
#pragma once

#include "device/nvml/reader.h"

#define DEV_MAX_XID_CODES 256 /* more than exist; past it, only the total counts */

struct dev_xid_tally {
    bool is_watched;
    gantry_status status; /* of the latest read of the queue */
    int64_t total, last;
    size_t code_count;
    struct dev_xid_count {
        int64_t code, count;
        double seconds;
        bool is_cleared;
    } codes[DEV_MAX_XID_CODES];
};

/* Adds `from` to `to`, and empties it. */
void gantry_dev_xid_move(struct dev_xid_tally *to, struct dev_xid_tally *from);

/* Marks the codes seen so far as dealt with. Their counts stay. */
void gantry_dev_xid_clear(struct dev_xid_tally *tally);

/* Sets the needed Xid fields, if the GPU has been watched. */
void gantry_dev_xid_report(const struct dev_xid_tally *tally, struct dev_reader *reader);

/* All zeros is not registered. */
struct dev_xid_watch {
    gantry_nvml_event_set events;
    int code; /* of the latest attempt to register */
};

/* Registers if an Xid field is needed; on failure, gives those fields the reason. */
void gantry_dev_xid_register(struct dev_xid_watch *watch, struct dev_reader *reader);
/* Works on a lost GPU too: its last event says why. */
void gantry_dev_xid_drain(struct dev_xid_watch *watch, const struct dev_caller *caller,
                          struct dev_xid_tally *tally);
void gantry_dev_xid_release(struct dev_xid_watch *watch, const struct dev_caller *caller);
