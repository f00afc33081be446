/* The messages that a step's child sends to its parent, and the log that holds them. */
#pragma once

#include <gantry/status.h>

#include <stdio.h>

/* From the best to the worst. */
enum check_verdict {
    CHECK_PASS,
    CHECK_SKIP,
    CHECK_WARN,
    CHECK_FAIL,
};

struct check_result {
    enum check_verdict verdict;
    const char *name, *advice, *detail; /* `advice` may be NULL */
    /* Further keys for the JSON report, up to the first without a key. */
    struct check_fact {
        const char *key, *text;
        enum {
            CHECK_TEXT,
            CHECK_INTEGER,
            CHECK_REAL,
            CHECK_ROW, /* adds an object to the array `key`; the facts that follow go into it */
        } type;
        double number;
    } facts[16];
};

struct check_figure {
    double median, best;
    double usual; /* among similar pairs, if this one is much worse; otherwise 0 */
};

/* Both ranks of a pair send what they know of it. Only the lower has the figures. */
struct check_pair {
    uint32_t ranks[2];
    enum check_verdict verdict;
    gantry_status status;
    const char *error, *link, *transport, *reason; /* each may be NULL */
    bool knows_hosts, knows_gpus, knows_nvlinks;
    bool same_host, same_gpu, is_mapped;
    int nvlinks;
    struct check_figure trip_us, bytes_per_second;
    double trip_p99_us;
};

/* Where a finding is. */
struct check_place {
    uint32_t rank;
    const char *host, *uuid, *address; /* `uuid` is NULL if no GPU is known */
};

struct check_message {
    enum check_kind {
        CHECK_HOST,
        CHECK_PART,
        CHECK_DOING,
        CHECK_SUSPENDED, /* the step was, for a while */
        CHECK_TRAIT,
        CHECK_UUID, /* of each GPU that CUDA sees, in its order */
        CHECK_GPUS,
        CHECK_PLACE, /* the GPU that the following messages are about, or none */
        CHECK_PAIR,
        CHECK_RESULT,
    } kind;
    union {
        const char *text; /* of the kinds before CHECK_GPUS */
        struct {
            uint32_t count;
            bool is_shareable; /* two processes may use one GPU */
        } gpus;
        struct check_place place; /* only `uuid` and `address` */
        struct check_pair pair;
        struct check_result result;
    };
};

/* The messages of one rank. */
struct check_log {
    char *bytes;
    size_t size;
};

void check_log_write(FILE *out, struct check_message message);

/* Reads the message at *at, which starts as 0. Its strings point into the log. Returns false at the
 * end, and at a message that a crash cut short. */
bool check_log_next(const struct check_log *log, size_t *at, struct check_message *out);

/* The text of the last message of that kind, or "". */
const char *check_log_text(const struct check_log *log, enum check_kind kind);

/* The rank's host, and the GPU that it was working on at `end` in its log. */
struct check_place check_log_place(const struct check_log *logs, uint32_t rank, size_t end);

bool check_log_has_failure(const struct check_log *log);
