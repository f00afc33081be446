/* The loop that checks and copies the pieces of a list. Nothing is sent until it has ended. */
#pragma once

#include <gantry/rma.h>

struct rma_pieces {
    gantry_piece *array; /* none is empty */
    size_t count;
    size_t bytes; /* the length of every piece, or 0 if they may differ */
};

/* Appends the pieces that are not empty, and stops at one that ends beyond a room. Returns its
 * index, or `count`. What was appended is what was checked, even if `from` changes meanwhile.
 *
 * The list's earlier pieces fit those rooms. Its array has `count` free places, which may all be
 * written. */
size_t gantry_rma_pieces_append(struct rma_pieces *list, const gantry_piece *from, size_t count,
                                uint64_t target_room, uint64_t source_room);
