#include "gin_fixture/fixture.h"
#include "gin_fixture/log.h"
#include "plugin_client/pattern.h"
#include "util/random.h"

#include <inttypes.h>
#include <string.h>

#define GUARD_BYTES 256
#define CHUNK_BYTES ((size_t)32 << 10)
#define KNOWN_FLAGS (GANTRY_GIN_BUFFER_SIGNALS | GANTRY_GIN_BUFFER_HOST | GANTRY_GIN_BUFFER_DMABUF)

static gantry_status check_range(const gantry_gin_buffer *buffer, size_t offset, size_t bytes)
{
    GANTRY_CHECK_GIVEN(buffer);
    size_t size = buffer->bytes;

    if (bytes > size || offset > size - bytes)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           "%zu bytes at %zu are not within a buffer of %zu", bytes, offset, size);
    return GANTRY_OK;
}

static void make_bytes(uint64_t seed, size_t position, size_t bytes, unsigned char *out)
{
    if (seed == GANTRY_GIN_SENTINEL)
        memset(out, PLUGIN_SENTINEL, bytes);
    else
        gantry_plugin_pattern(gantry_mix64(seed), position, bytes, out);
}

static gantry_status fill(gantry_gin_buffer *buffer, size_t offset, size_t bytes, uint64_t seed)
{
    unsigned char chunk[CHUNK_BYTES];

    for (size_t done = 0, part; done < bytes; done += part) {
        part = GANTRY_MIN(bytes - done, CHUNK_BYTES);
        make_bytes(seed, done, part, chunk);
        GANTRY_CHECK(gantry_gin_buffer_write(buffer, offset + done, part, chunk));
    }
    return GANTRY_OK;
}

gantry_status gantry_fixture_compare(gantry_gin_buffer *buffer, size_t offset, size_t bytes,
                                     const unsigned char *expected, unsigned char *found,
                                     size_t *equal)
{
    GANTRY_CHECK(gantry_gin_buffer_read(buffer, offset, bytes, found));
    *equal = memcmp(found, expected, bytes) == 0 ? bytes : 0;
    while (*equal < bytes && found[*equal] == expected[*equal])
        ++*equal;
    return GANTRY_OK;
}

static gantry_status compare(gantry_gin_buffer *buffer, size_t offset, size_t bytes, uint64_t seed)
{
    unsigned char expected[CHUNK_BYTES], found[CHUNK_BYTES];

    for (size_t done = 0, part, at; done < bytes; done += part) {
        part = GANTRY_MIN(bytes - done, CHUNK_BYTES);
        make_bytes(seed, done, part, expected);
        GANTRY_CHECK(gantry_fixture_compare(buffer, offset + done, part, expected, found, &at));
        if (at < part)
            return gantry_fail(GANTRY_ERR_CORRUPT, "offset %zu: expected %02x, found %02x%s",
                               offset + done + at, expected[at], found[at],
                               found[at] == PLUGIN_SENTINEL ? " (the sentinel)" : "");
    }
    return GANTRY_OK;
}

static size_t end_of(const gantry_gin_buffer *buffer)
{
    return buffer->registration.offset + buffer->bytes;
}

static size_t guard_bytes(const gantry_gin_buffer *buffer)
{
    return GANTRY_MIN(buffer->memory.bytes - end_of(buffer), GUARD_BYTES);
}

gantry_status gantry_fixture_check_guard(const gantry_gin_buffer *buffer)
{
    size_t bytes = guard_bytes(buffer);
    unsigned char found[GUARD_BYTES];

    if (bytes)
        GANTRY_CHECK(gantry_plugin_buffer_read(&buffer->memory, end_of(buffer), bytes, found));
    for (size_t at = 0; at < bytes; at++) {
        if (found[at] != PLUGIN_SENTINEL)
            return gantry_fail(GANTRY_ERR_CORRUPT,
                               "offset %zu, past its end: expected %02x, found %02x",
                               buffer->bytes + at, PLUGIN_SENTINEL, found[at]);
    }
    return GANTRY_OK;
}

gantry_status gantry_fixture_allocate(gantry_gin_buffer *buffer, const struct plugin_memory *memory,
                                      unsigned flags, size_t spare)
{
    unsigned char guard[GUARD_BYTES];

    buffer->next = buffer->fixture->buffers;
    buffer->fixture->buffers = buffer;
    flags |= buffer->registration.method == PLUGIN_DMABUF ? PLUGIN_BUFFER_DMABUF : 0;
    GANTRY_CHECK(gantry_plugin_buffer_allocate(
        memory, GANTRY_MIN(end_of(buffer), SIZE_MAX - spare) + spare, flags, &buffer->memory));
    memset(guard, PLUGIN_SENTINEL, sizeof(guard));
    return guard_bytes(buffer) == 0 ? GANTRY_OK
                                    : gantry_plugin_buffer_write(&buffer->memory, end_of(buffer),
                                                                 guard_bytes(buffer), guard);
}

void gantry_fixture_release(gantry_gin_buffer *buffer)
{
    gantry_gin_buffer **link = &buffer->fixture->buffers;

    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    gantry_plugin_buffer_free(&buffer->memory);
}

gantry_status gantry_fixture_register(gantry_gin_buffer *buffer, size_t bytes)
{
    buffer->registration.buffer = &buffer->memory;
    buffer->registration.bytes = bytes;
    return gantry_plugin_session_register(&buffer->fixture->session, &buffer->registration);
}

gantry_status gantry_fixture_deregister(gantry_gin_buffer *buffer)
{
    void *handle = buffer->registration.handle;

    buffer->registration.handle = buffer->registration.token = NULL;
    return gantry_plugin_session_deregister(&buffer->fixture->session, handle);
}

static gantry_status zero(gantry_gin_buffer *buffer)
{
    static const unsigned char zeros[4096];

    for (size_t done = 0; done < buffer->bytes; done += sizeof(zeros))
        GANTRY_CHECK(gantry_gin_buffer_write(
            buffer, done, GANTRY_MIN(buffer->bytes - done, sizeof(zeros)), zeros));
    return GANTRY_OK;
}

static gantry_status set_up(gantry_gin_buffer *buffer, uint32_t flags)
{
    gantry_gin_fixture *fixture = buffer->fixture;
    bool has_signals = flags & GANTRY_GIN_BUFFER_SIGNALS;

    buffer->registration.flags = has_signals ? GANTRY_PLUGIN_REGION_STRICT_ORDER : 0;
    buffer->registration.method = flags & GANTRY_GIN_BUFFER_DMABUF ? PLUGIN_DMABUF : PLUGIN_PLAIN;
    GANTRY_CHECK(gantry_fixture_allocate(
        buffer, flags & GANTRY_GIN_BUFFER_HOST ? &fixture->host : &fixture->memory,
        has_signals ? PLUGIN_BUFFER_PRIVATE : 0, GUARD_BYTES));
    GANTRY_CHECK(has_signals ? zero(buffer) : fill(buffer, 0, buffer->bytes, GANTRY_GIN_SENTINEL));
    GANTRY_CHECK(gantry_fixture_register(buffer, buffer->bytes));
    return gantry_gin_fixture_barrier(fixture);
}

gantry_status gantry_gin_buffer_open(gantry_gin_fixture *fixture, size_t bytes, uint32_t flags,
                                     gantry_gin_buffer **out)
{
    GANTRY_CHECK_GIVEN(fixture);
    GANTRY_CHECK_GIVEN(out);
    if (bytes == 0 || flags & ~(uint32_t)KNOWN_FLAGS)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "no buffer has %zu bytes and flags %#x",
                           bytes, flags);
    gantry_gin_buffer *buffer = calloc(1, sizeof(*buffer));

    if (!buffer)
        return gantry_fail_memory("a buffer");
    *buffer = (gantry_gin_buffer){ .fixture = fixture, .bytes = bytes };
    gantry_status status = gantry_fixture_explain(set_up(buffer, flags));

    if (status == GANTRY_OK) {
        *out = buffer;
    } else if (!buffer->registration
                    .handle) { /* else the plugin has it until the fixture is closed */
        gantry_fixture_release(buffer);
        free(buffer);
    }
    return status;
}

gantry_status gantry_gin_buffer_close(gantry_gin_buffer *buffer)
{
    if (!buffer)
        return GANTRY_OK;
    gantry_status status = gantry_fixture_explain(gantry_fixture_deregister(buffer));

    if (status == GANTRY_OK && (status = gantry_fixture_check_guard(buffer)) == GANTRY_ERR_CORRUPT)
        status = gantry_fail(status, "a buffer, %s", gantry_last_error());
    gantry_fixture_release(buffer);
    free(buffer);
    return status;
}

void *gantry_gin_buffer_handle(const gantry_gin_buffer *buffer)
{
    return buffer ? buffer->registration.handle : NULL;
}

void *gantry_gin_buffer_address(const gantry_gin_buffer *buffer)
{
    return buffer ? buffer->memory.address : NULL;
}

gantry_status gantry_gin_buffer_write(gantry_gin_buffer *buffer, size_t offset, size_t bytes,
                                      const void *in)
{
    GANTRY_CHECK_GIVEN(in);
    GANTRY_CHECK(check_range(buffer, offset, bytes));
    return gantry_plugin_buffer_write(&buffer->memory, buffer->registration.offset + offset, bytes,
                                      in);
}

gantry_status gantry_gin_buffer_read(gantry_gin_buffer *buffer, size_t offset, size_t bytes,
                                     void *out)
{
    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(check_range(buffer, offset, bytes));
    return gantry_plugin_buffer_read(&buffer->memory, buffer->registration.offset + offset, bytes,
                                     out);
}

gantry_status gantry_gin_buffer_fill(gantry_gin_buffer *buffer, size_t offset, size_t bytes,
                                     uint64_t seed)
{
    GANTRY_CHECK(check_range(buffer, offset, bytes));
    return fill(buffer, offset, bytes, seed);
}

gantry_status gantry_gin_buffer_verify(gantry_gin_buffer *buffer, size_t offset, size_t bytes,
                                       uint64_t seed, gantry_deadline deadline)
{
    gantry_status status;

    GANTRY_CHECK(check_range(buffer, offset, bytes));
    while ((status = compare(buffer, offset, bytes, seed)) == GANTRY_ERR_CORRUPT &&
           gantry_deadline_left_ms(deadline) > 0)
        GANTRY_CHECK(gantry_fixture_wait(buffer->fixture));
    return status;
}

gantry_status gantry_gin_buffer_wait_signal(gantry_gin_buffer *buffer, size_t offset,
                                            uint64_t value, gantry_deadline deadline, uint64_t *out)
{
    uint64_t word;

    if (offset % sizeof(word))
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "a signal at %zu is not aligned", offset);
    for (;;) {
        GANTRY_CHECK(gantry_gin_buffer_read(buffer, offset, sizeof(word), &word));
        if (word >= value)
            break;
        if (gantry_deadline_left_ms(deadline) == 0)
            return gantry_fail(GANTRY_ERR_TIMEOUT,
                               "timed out: the signal at %zu is %" PRIu64 ", and not %" PRIu64,
                               offset, word, value);
        GANTRY_CHECK(gantry_fixture_wait(buffer->fixture));
    }
    if (out)
        *out = word;
    return GANTRY_OK;
}
