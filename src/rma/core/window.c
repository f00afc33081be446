/* A team's table of windows, and a window's end. register.c makes them. */
#include "rma/core/window.h"

#include "base/status.h"
#include "rma/core/engine.h"
#include "rma/core/team.h"

#include <string.h>

/* The place of the first window whose id is not below `id`. */
static size_t place_of(const gantry_team *team, uint32_t id)
{
    size_t low = 0, high = team->window_count;
    /* Ids are consecutive, until a window is closed. */
    size_t guess = high > 0 ? id - team->windows[0]->id : 0;

    if (guess < high && team->windows[guess]->id == id)
        return guess;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (team->windows[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gantry_window *gantry_rma_window_find(const gantry_team *team, uint32_t id)
{
    size_t place = place_of(team, id);

    return place < team->window_count && team->windows[place]->id == id ? team->windows[place]
                                                                        : NULL;
}

static bool make_room(gantry_team *team)
{
    if (team->window_count < team->window_capacity)
        return true;
    size_t capacity = 2 * team->window_capacity + 8;
    gantry_window **windows = reallocarray(team->windows, capacity, sizeof(gantry_window *));

    if (windows) {
        team->windows = windows;
        team->window_capacity = capacity;
    }
    return windows != NULL;
}

gantry_status gantry_rma_window_publish(gantry_window *window)
{
    gantry_team *team = window->team;

    gantry_rma_engine_lock(team->engine);
    bool has_room = make_room(team);

    if (has_room)
        team->windows[team->window_count++] = window;
    gantry_rma_engine_unlock(team->engine);
    return has_room ? GANTRY_OK : gantry_fail_memory("a window");
}

void gantry_rma_window_destroy(gantry_window *window)
{
    gantry_team *team = window->team;

    gantry_rma_engine_lock(team->engine);
    if (gantry_rma_window_find(team, window->id)) {
        size_t place = place_of(team, window->id);

        memmove(&team->windows[place], &team->windows[place + 1],
                (--team->window_count - place) * sizeof(gantry_window *));
    }
    gantry_rma_engine_unlock(team->engine);
    for (uint32_t rank = 0; rank < team->size; rank++) {
        struct rma_link *link = &team->peers[rank].link;

        if (link->ops->close_window)
            link->ops->close_window(link, window->id);
        gantry_rma_region_release(&window->parts[rank].mapping);
        free(window->parts[rank].staging_reason);
    }
    gantry_rma_region_release(&window->own);
    free(window->known_signals);
    free(window);
}
