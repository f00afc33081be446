#include "tools/conform/model.h"

#include "plugin_client/pattern.h"
#include "util/random.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORD sizeof(uint64_t)
#define CHUNK_BYTES ((size_t)256 << 10)
#define SHOWN_BYTES 8

void conform_window_pattern(const struct conform_window *window, uint32_t rank, size_t offset,
                            size_t bytes, unsigned char *out)
{
    uint64_t salt = gantry_mix64(gantry_mix64(conform_self.settings.seed) +
                                 ((uint64_t)window->number << 32 | rank));

    if (window->spec.holds_signals)
        memset(out, 0, bytes);
    else
        gantry_plugin_pattern(salt, offset, bytes, out);
}

void conform_window_verify_guard(const struct conform_window *window)
{
    gantry_status status = gantry_fixture_check_guard(&window->buffer);

    if (status == GANTRY_ERR_CORRUPT)
        conform_fail("window \"%s\", %s", window->spec.name, gantry_last_error());
    conform_require(status);
}

void conform_window_fill(struct conform_window *window, size_t offset, size_t bytes, int value)
{
    memset(window->expected + offset, value, bytes);
    conform_require(
        gantry_gin_buffer_write(&window->buffer, offset, bytes, window->expected + offset));
    window->is_rewritten = true;
}

uint64_t conform_window_read_word(struct conform_window *window, size_t offset)
{
    uint64_t word;

    conform_require(
        gantry_gin_buffer_wait_signal(&window->buffer, offset, 0, (gantry_deadline){ 0 }, &word));
    return word;
}

static void describe_word(const struct conform_window *window, const unsigned char *found_at,
                          struct conform_mismatch *out)
{
    uint64_t expected, found;

    memcpy(&expected, window->expected + out->offset, WORD);
    memcpy(&found, found_at, WORD);
    gantry_text_append(out->text, sizeof(out->text),
                       "expected %" PRIu64 " (0x%" PRIx64 "), found %" PRIu64 " (0x%" PRIx64 ")",
                       expected, expected, found, found);
}

static void append_bytes(struct conform_mismatch *out, const char *label,
                         const unsigned char *bytes, size_t count)
{
    gantry_text_append(out->text, sizeof(out->text), "%s", label);
    for (size_t i = 0; i < count; i++)
        gantry_text_append(out->text, sizeof(out->text), " %02x", bytes[i]);
}

static void describe_bytes(const struct conform_window *window, const unsigned char *found,
                           size_t available, struct conform_mismatch *out)
{
    const unsigned char *expected = window->expected + out->offset;
    size_t count = GANTRY_MIN(available, SHOWN_BYTES);
    unsigned char first[SHOWN_BYTES] = { 0 };

    conform_window_pattern(window, window->team->rank, out->offset, count, first);
    append_bytes(out, "expected", expected, count);
    append_bytes(out, ", found", found, count);
    if (memcmp(expected, first, count) == 0)
        gantry_text_append(out->text, sizeof(out->text), " (no operation covers these bytes)");
    else if (memcmp(found, first, count) == 0)
        gantry_text_append(out->text, sizeof(out->text), " (what was there before)");
    out->is_final = !window->is_rewritten && found[0] != first[0];
}

/* `found` holds the window's `bytes` from `offset` on, and differs from the model at `at`. */
static void describe(const struct conform_window *window, size_t offset, const unsigned char *found,
                     size_t bytes, size_t at, struct conform_mismatch *out)
{
    if (window->spec.holds_signals)
        at -= at % WORD;
    *out = (struct conform_mismatch){ .offset = offset + at };
    snprintf(out->text, sizeof(out->text), "window \"%s\", offset %zu: ", window->spec.name,
             out->offset);
    if (window->spec.holds_signals)
        describe_word(window, found + at, out);
    else
        describe_bytes(window, found + at, bytes - at, out);
}

bool conform_window_matches(struct conform_window *window, size_t offset, size_t bytes,
                            struct conform_mismatch *out)
{
    _Alignas(uint64_t) unsigned char found[CHUNK_BYTES];

    for (size_t end = offset + bytes, part, equal; offset < end; offset += part) {
        part = GANTRY_MIN(end - offset, CHUNK_BYTES);
        conform_require(gantry_fixture_compare(&window->buffer, offset, part,
                                               window->expected + offset, found, &equal));
        if (equal < part) {
            describe(window, offset, found, part, equal, out);
            return false;
        }
    }
    return true;
}

bool conform_window_is_untouched(const struct conform_window *window)
{
    struct conform_window fresh = *window;
    struct conform_mismatch mismatch;

    fresh.expected = conform_allocate(1, window->bytes);
    conform_window_pattern(window, window->team->rank, 0, window->bytes, fresh.expected);
    bool is_untouched = conform_window_matches(&fresh, 0, window->bytes, &mismatch);

    free(fresh.expected);
    return is_untouched;
}

void conform_window_verify(struct conform_window *window, size_t offset, size_t bytes,
                           const char *when)
{
    struct conform_mismatch mismatch;

    if (!conform_window_matches(window, offset, bytes, &mismatch))
        conform_fail("%s: %s", when, mismatch.text);
}
