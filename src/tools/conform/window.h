/* Registered memory. model.h knows what it should hold. */
#pragma once

#include "tools/conform/team.h"

struct conform_window_spec {
    const char *name;
    size_t bytes;
    bool holds_signals;
    bool is_on_host; /* whatever --memory says */
    enum plugin_registration_method registration;
    uint64_t flags; /* of the registration */
    unsigned buffer_flags;
    size_t lead; /* where it starts in its buffer */
};

struct conform_window {
    gantry_gin_buffer buffer; /* first, so that the fixture's list is one of windows */
    struct conform_team *team;
    struct conform_window_spec spec;
    uint32_t number; /* the same on every rank */
    size_t bytes;    /* that are registered */
    unsigned char *expected;
    bool is_rewritten; /* a byte may be on its way from something other than its first value */
};

#define CONFORM_EACH_WINDOW(team, window)                                             \
    struct conform_window *window = (struct conform_window *)(team)->fixture.buffers; \
    window;                                                                           \
    (window) = (struct conform_window *)(window)->buffer.next

/* Allocates and fills it. The team closes the windows that a case leaves. */
struct conform_window *conform_window_prepare(struct conform_team *team,
                                              const struct conform_window_spec *spec);
void conform_window_register(struct conform_window *window);
gantry_status conform_window_try_register(struct conform_window *window);
void conform_window_deregister(struct conform_window *window);

/* Prepares and registers it, and waits until every rank has. */
struct conform_window *conform_window_open(struct conform_team *team,
                                           const struct conform_window_spec *spec);
void conform_window_close(struct conform_window *window);
void conform_close_windows(struct conform_team *team);

/* The usual two: a user's window, and one of NCCL's signal buffers. */
struct conform_window *conform_data(struct conform_team *team, const char *name, size_t bytes);
struct conform_window *conform_signals(struct conform_team *team, size_t words);
