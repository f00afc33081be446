/* Saved engines hold these values as checksums: the results must never change. */
#include <gantry/hash.h>

#include "util/macros.h"
#include "util/random.h"

#include <endian.h>
#include <string.h>

#define WINDOW_WORDS 512
#define NO_RANK UINT64_MAX

/* One to one in either argument, so a change within one word always shows in the result. */
uint64_t gantry_hash_value(uint64_t seed, uint64_t value)
{
    return gantry_mix64(gantry_random_next(&seed) ^ value);
}

uint64_t gantry_hash_bytes(uint64_t seed, const void *data, size_t bytes)
{
    uint64_t hash = gantry_hash_value(seed, bytes), word;
    const unsigned char *at = data;

    for (; bytes >= sizeof(word); at += sizeof(word), bytes -= sizeof(word)) {
        memcpy(&word, at, sizeof(word));
        hash = gantry_hash_value(hash, le64toh(word));
    }
    if (bytes == 0)
        return hash;
    word = 0;
    memcpy(&word, at, bytes);
    return gantry_hash_value(hash, le64toh(word));
}

uint64_t gantry_hash_text(uint64_t seed, const char *text)
{
    return gantry_hash_bytes(seed, text, text ? strlen(text) : 0);
}

/* Adds, in rising order, the ranks from `first` that a bitmap of `words` covers. Returns the least
 * rank beyond them. */
static uint64_t hash_window(uint64_t *hash, const uint32_t *ranks, size_t count, uint64_t first,
                            size_t words)
{
    uint64_t present[WINDOW_WORDS], end = first + 64 * words, next = NO_RANK;

    memset(present, 0, words * sizeof(*present));
    for (size_t i = 0; i < count; i++) {
        if (ranks[i] >= end)
            next = GANTRY_MIN(next, ranks[i]);
        else if (ranks[i] >= first)
            present[(ranks[i] - first) / 64] |= UINT64_C(1) << (ranks[i] - first) % 64;
    }
    for (size_t i = 0; i < words; i++) {
        for (uint64_t bits = present[i]; bits; bits &= bits - 1)
            *hash = gantry_hash_value(*hash, first + 64 * i + (unsigned)__builtin_ctzll(bits));
    }
    return next;
}

uint64_t gantry_hash_ranks(uint64_t seed, const uint32_t *ranks, size_t count)
{
    uint64_t first = NO_RANK, last = 0;
    bool rising = true;

    for (size_t i = 0; i < count; i++) {
        rising &= i == 0 || ranks[i] > last;
        first = GANTRY_MIN(first, ranks[i]);
        last = GANTRY_MAX(last, ranks[i]);
    }
    for (size_t i = 0; rising && i < count; i++)
        seed = gantry_hash_value(seed, ranks[i]);
    while (!rising && first != NO_RANK)
        first = hash_window(&seed, ranks, count, first,
                            GANTRY_MIN((last - first) / 64 + 1, WINDOW_WORDS));
    /* No rank has this value, so it marks where the set ends. */
    return gantry_hash_value(seed, NO_RANK);
}
