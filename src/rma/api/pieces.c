#include "rma/api/pieces.h"

#include "util/macros.h"

/* Pieces that are judged together. From the first block that fails, all are taken one by one. */
#define BLOCK 32

/* Two pieces are three of these: (target, source), (bytes, target) and (source, bytes). */
typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
_Static_assert(2 * sizeof(gantry_piece) == 3 * sizeof(pair), "a piece is three words");

/* Added to an offset below 2^63, this sets the top bit if the offset exceeds `last`. SSE2 cannot
 * compare 64-bit words. */
static uint64_t bias_for(uint64_t last)
{
    return INT64_MAX - GANTRY_MIN(last, INT64_MAX);
}

/* Copies the leading blocks whose pieces all have that length, as a cache's pages do, and fit with
 * offsets below 2^63. Returns how many pieces that is. */
static size_t copy_equal(gantry_piece *to, const gantry_piece *from, size_t count,
                         uint64_t target_room, uint64_t source_room, uint64_t bytes)
{
    const uint64_t target_bias = bias_for(target_room - bytes);
    const uint64_t source_bias = bias_for(source_room - bytes);
    size_t done = 0;

    for (; count - done >= BLOCK; done += BLOCK) {
        const pair *in = (const pair *)(from + done);
        pair *out = (pair *)(to + done), words = { 0 }, sums[3] = { { 0 } };

#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK / 2 * 3; i += 3) {
            const pair a = in[i], b = in[i + 1], c = in[i + 2];

            out[i] = a;
            out[i + 1] = b;
            out[i + 2] = c;
            words |= a | b | c;
            sums[0] |= a + (pair){ target_bias, source_bias };
            sums[1] |= b + (pair){ -bytes, target_bias };
            sums[2] |= c + (pair){ source_bias, -bytes };
        }
        const pair all = words | sums[0] | sums[1] | sums[2];
        bool lengths_differ = sums[1][0] || sums[2][1];

        if (lengths_differ || (all[0] | all[1]) >> 63)
            break;
    }
    return done;
}

size_t gantry_rma_pieces_append(struct rma_pieces *list, const gantry_piece *from, size_t count,
                                uint64_t target_room, uint64_t source_room)
{
    const uint64_t room = GANTRY_MIN(target_room, source_room), common = list->bytes;
    gantry_piece *to = list->array + list->count;
    uint64_t differences = 0;
    size_t i = common ? copy_equal(to, from, count, target_room, source_room, common) : 0;

    for (to += i; i < count; i++) {
        uint64_t target = from[i].target_offset, source = from[i].source_offset;
        uint64_t bytes = from[i].bytes;

        /* One comparison of the length serves both ranges, which rma_range_fits() cannot do. */
        if (bytes - 1 < room && target <= target_room - bytes && source <= source_room - bytes) {
            *to++ = (gantry_piece){ target, source, bytes };
            differences |= bytes ^ common;
        } else if (bytes > 0) {
            break;
        }
    }
    list->count = (size_t)(to - list->array);
    list->bytes = differences ? 0 : common;
    return i;
}
