#include "tools/conform/window.h"

#include "tools/conform/traffic.h"

#include <stdio.h>
#include <stdlib.h>

struct conform_window *conform_window_prepare(struct conform_team *team,
                                              const struct conform_window_spec *spec)
{
    struct conform_window *window = conform_allocate(1, sizeof(*window));

    *window = (struct conform_window){
        .buffer = { .fixture = &team->fixture,
                    .bytes = spec->bytes,
                    .registration = { .offset = spec->lead,
                                      .flags = spec->flags,
                                      .method = spec->registration } },
        .team = team,
        .spec = *spec,
        .number = team->windows_made++,
        .bytes = spec->bytes,
        .expected = conform_allocate(1, spec->bytes),
    };
    /* Nothing is spare, as under NCCL: the guard is what is left of the last page. */
    conform_require(gantry_fixture_allocate(
        &window->buffer, spec->is_on_host ? &conform_self.host : &conform_self.memory,
        spec->buffer_flags, 0));
    conform_window_pattern(window, team->rank, 0, window->bytes, window->expected);
    conform_require(gantry_gin_buffer_write(&window->buffer, 0, window->bytes, window->expected));
    return window;
}

gantry_status conform_window_try_register(struct conform_window *window)
{
    gantry_status status = gantry_fixture_register(&window->buffer, window->bytes);

    if (window->buffer.registration.is_fake_dmabuf)
        snprintf(conform_self.remark, sizeof(conform_self.remark),
                 "with a memfd in place of a dma-buf");
    return status;
}

void conform_window_register(struct conform_window *window)
{
    gantry_status status = conform_window_try_register(window);

    if (status == GANTRY_ERR_NOT_SUPPORTED)
        conform_skip("%s", gantry_last_error());
    conform_team_expect(window->team, status);
}

void conform_window_deregister(struct conform_window *window)
{
    conform_team_expect(window->team, gantry_fixture_deregister(&window->buffer));
}

struct conform_window *conform_window_open(struct conform_team *team,
                                           const struct conform_window_spec *spec)
{
    struct conform_window *window = conform_window_prepare(team, spec);

    conform_window_register(window);
    conform_barrier(team);
    return window;
}

void conform_window_close(struct conform_window *window)
{
    if (gantry_gin_buffer_handle(&window->buffer))
        conform_window_deregister(window);
    gantry_fixture_release(&window->buffer);
    free(window->expected);
    free(window);
}

void conform_close_windows(struct conform_team *team)
{
    for (gantry_gin_buffer *buffer = team->fixture.buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        conform_window_close((struct conform_window *)buffer);
    }
}

struct conform_window *conform_data(struct conform_team *team, const char *name, size_t bytes)
{
    return conform_window_open(team, &(struct conform_window_spec){ name, bytes });
}

struct conform_window *conform_signals(struct conform_team *team, size_t words)
{
    return conform_window_open(team, &(struct conform_window_spec){
                                         .name = "signals",
                                         .bytes = words * sizeof(uint64_t),
                                         .holds_signals = true,
                                         .flags = GANTRY_PLUGIN_REGION_STRICT_ORDER,
                                         .buffer_flags = PLUGIN_BUFFER_PRIVATE,
                                     });
}
