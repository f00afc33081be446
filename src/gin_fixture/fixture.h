/* The fixture's objects, and the steps that its public calls are made of. `gantry conform` takes
 * the steps one by one, since it gives a verdict on each and varies their order. */
#pragma once

#include "plugin_client/collective.h"
#include "plugin_client/library.h"

#include <gantry/gin_fixture.h>

struct gantry_gin_buffer {
    gantry_gin_buffer *next;
    gantry_gin_fixture *fixture;
    size_t bytes; /* from registration.offset on. Sentinel bytes follow */
    struct plugin_buffer memory;
    struct plugin_registration registration;
};

struct fixture_request {
    void *handle;
    const char *call;
    int context;
    uint32_t peer;
    size_t bytes;
    uint32_t *counter; /* optional: counts it while it is in flight */
};

struct gantry_gin_fixture {
    struct plugin_session session;
    /* Optional: like session.on_call, for the data calls, test and progress. */
    void (*on_data_call)(const char *name);
    bool uses_tokens; /* data calls get ginHandle, not mhandle */
    bool never_progresses;

    gantry_gin_buffer *buffers;       /* newest first */
    struct fixture_request *requests; /* in flight, oldest first */
    size_t request_count, request_capacity;

    /* Of gantry_gin_fixture_open(). The tester keeps its own from case to case. */
    struct plugin_collective collective;
    struct plugin_library library;
    struct plugin_api api;
    struct plugin_memory memory, host;
};

/* Makes the data call and nothing else. */
gantry_plugin_result gantry_fixture_call(gantry_gin_fixture *fixture, const gantry_gin_op *op,
                                         struct fixture_request *out);

/* Adds the request to those in flight. */
gantry_status gantry_fixture_keep(gantry_gin_fixture *fixture,
                                  const struct fixture_request *request);

/* Tests the requests from `first` to before `end`, and drops those that are done. It stops at one
 * that fails, and drops that too. */
gantry_status gantry_fixture_test(gantry_gin_fixture *fixture, size_t first, size_t end);
gantry_status gantry_fixture_progress(gantry_gin_fixture *fixture);

/* One turn of NCCL's proxy: tests every request, and makes the progress call. */
gantry_status gantry_fixture_poll(gantry_gin_fixture *fixture);

/* The same, and then lets other threads run. */
gantry_status gantry_fixture_wait(gantry_gin_fixture *fixture);

/* GANTRY_ERR_TIMEOUT, with a message about the oldest request. */
gantry_status gantry_fixture_fail_pending(const gantry_gin_fixture *fixture);

/* Adds the buffer to its fixture, also on failure, and allocates it with `spare` bytes more. The
 * caller has set `fixture`, `bytes` and the inputs of `registration`. `flags` are PLUGIN_BUFFER_...
 */
gantry_status gantry_fixture_allocate(gantry_gin_buffer *buffer, const struct plugin_memory *memory,
                                      unsigned flags, size_t spare);
/* Undoes that. */
void gantry_fixture_release(gantry_gin_buffer *buffer);

/* Registers the first `bytes` of the buffer. */
gantry_status gantry_fixture_register(gantry_gin_buffer *buffer, size_t bytes);
gantry_status gantry_fixture_deregister(gantry_gin_buffer *buffer);

/* Reads the range into `found`, and gives how many of its first bytes are as expected. */
gantry_status gantry_fixture_compare(gantry_gin_buffer *buffer, size_t offset, size_t bytes,
                                     const unsigned char *expected, unsigned char *found,
                                     size_t *equal);

/* GANTRY_ERR_CORRUPT if a sentinel byte past the buffer's end has changed. */
gantry_status gantry_fixture_check_guard(const gantry_gin_buffer *buffer);
