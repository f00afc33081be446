/* What the files of cases share. */
#pragma once

#include "tools/conform/cases/cases.h"
#include "tools/conform/traffic.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* A case's parameters. Few have a use for the variant. */
#define CONFORM_CASE \
    struct conform_team *team, __attribute__((unused)) const struct conform_case *variant

static inline size_t conform_rounds(size_t full, size_t quick)
{
    return conform_self.settings.quick ? quick : full;
}

/* Whether a case that may do less, whose operations began at `since_ns`, should do fewer from here
 * on. Every rank must ask, and all get the same answer. */
bool conform_is_late(struct conform_team *team, uint64_t since_ns);

/* Where two ranks do, they are the first and the last: the likeliest to be on different hosts. */
static inline uint32_t conform_last(const struct conform_team *team)
{
    return team->ranks - 1;
}

/* Opens three small windows, and returns a put with a signal that uses them. */
struct conform_op conform_simple_op(struct conform_team *team);

/* Plays such a put around the ring, on every context, and settles. */
void conform_exchange(struct conform_team *team, struct conform_op op);

/* Opens the team, exchanges, and closes it. */
void conform_cycle(struct conform_team *team);

/* Posts team->fixture.session.depth requests to every context and peer, and tests none. */
void conform_fill_queues(struct conform_team *team);
