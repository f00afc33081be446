#include "tools/bench/plugin_channel.h"

#include "plugin_client/collective.h"
#include "util/clock.h"
#include "util/macros.h"

#include <gantry/check.h>

#include <sched.h>
#include <stdarg.h>

/* Below the depth that NCCL's proxy allows itself. */
#define IN_FLIGHT 128
#define SPINS_BEFORE_YIELDING 64

struct plugin_channel {
    struct bench_channel channel;
    struct plugin_session session;
    struct plugin_collective plugin;
    struct plugin_buffer buffers[BENCH_AREAS];
    struct plugin_registration areas[BENCH_AREAS];
    void *requests[IN_FLIGHT];
    size_t posted, finished;
};

/* Tests in order, as NCCL does. */
static gantry_status advance(struct plugin_channel *own)
{
    const struct plugin_session *session = &own->session;

    if (session->api->progress)
        session->api->progress(session->gin_ctx);
    for (int done = 1; done && own->finished < own->posted; own->finished += done != 0) {
        done = 0;
        GANTRY_CHECK(gantry_plugin_status(
            "test", session->api->test(session->coll_comm, own->requests[own->finished % IN_FLIGHT],
                                       &done)));
    }
    return GANTRY_OK;
}

static gantry_status go_on_waiting(struct plugin_channel *own, unsigned *spins, const char *what)
{
    if (*spins < SPINS_BEFORE_YIELDING)
        ++*spins;
    else if (gantry_now_ns() < own->channel.deadline.ns)
        sched_yield();
    else
        return gantry_fail(GANTRY_ERR_TIMEOUT, "timed out waiting for %s", what);
    return advance(own);
}

static gantry_status drain_to(struct plugin_channel *own, size_t in_flight)
{
    for (unsigned spins = 0; own->posted - own->finished > in_flight;)
        GANTRY_CHECK(go_on_waiting(own, &spins, "a request of the plugin's to finish"));
    return GANTRY_OK;
}

static gantry_status plugin_put(struct bench_channel *channel, const struct bench_put *put)
{
    struct plugin_channel *own = (struct plugin_channel *)channel;
    const struct plugin_session *session = &own->session;
    struct plugin_transfer transfer = {
        .peer = put->peer,
        .local = own->areas[BENCH_SOURCE].token,
        .remote = own->areas[BENCH_TARGET].token,
        .local_offset = put->source,
        .remote_offset = put->target,
        .bytes = put->bytes,
    };
    struct plugin_signal signal = { own->areas[BENCH_SIGNALS].token, put->word, put->add,
                                    GANTRY_PLUGIN_SIGNAL_ADD, .strong = true };

    GANTRY_CHECK(drain_to(own, IN_FLIGHT - 1));
    void **request = &own->requests[own->posted++ % IN_FLIGHT];

    if (!put->add)
        return gantry_plugin_status(
            "iput", gantry_plugin_api_put(session->api, session->gin_ctx, &transfer, request));
    return gantry_plugin_status(
        "iputSignal",
        gantry_plugin_api_put_signal(session->api, session->gin_ctx, &transfer, &signal, request));
}

static gantry_status plugin_wait(struct bench_channel *channel, uint32_t from, size_t word,
                                 uint64_t value, uint64_t *seen)
{
    struct plugin_channel *own = (struct plugin_channel *)channel;

    (void)from;
    for (unsigned spins = 0;;) {
        GANTRY_CHECK(
            gantry_plugin_buffer_read(&own->buffers[BENCH_SIGNALS], word, sizeof(*seen), seen));
        if (*seen >= value)
            return GANTRY_OK;
        GANTRY_CHECK(go_on_waiting(own, &spins, "a signal"));
    }
}

static gantry_status plugin_flush(struct bench_channel *channel)
{
    return drain_to((struct plugin_channel *)channel, 0);
}

static gantry_status plugin_write(struct bench_channel *channel, enum bench_area area,
                                  size_t offset, size_t bytes, const void *in)
{
    return gantry_plugin_buffer_write(&((struct plugin_channel *)channel)->buffers[area], offset,
                                      bytes, in);
}

static gantry_status plugin_read(struct bench_channel *channel, enum bench_area area, size_t offset,
                                 size_t bytes, void *out)
{
    return gantry_plugin_buffer_read(&((struct plugin_channel *)channel)->buffers[area], offset,
                                     bytes, out);
}

static const struct bench_channel_ops plugin_ops = { plugin_put, plugin_wait, plugin_flush,
                                                     plugin_write, plugin_read };

static GANTRY_PRINTF(5, 6) void print_warnings(int level, unsigned long subsystems,
                                               const char *file, int line, const char *format, ...)
{
    va_list values;

    (void)subsystems;
    if (level != GANTRY_PLUGIN_LOG_WARN)
        return;
    va_start(values, format);
    fprintf(stderr, "%s:%d: ", file ? file : "plugin", line);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
}

/* Signals are private and flagged, as NCCL's own are. */
static gantry_status add_area(struct plugin_channel *own, const struct plugin_memory *memory,
                              enum bench_area area, size_t bytes)
{
    static const unsigned char zeros[BENCH_SIGNAL_STRIDE];
    struct plugin_buffer *buffer = &own->buffers[area];
    bool has_signals = area == BENCH_SIGNALS;

    GANTRY_CHECK(gantry_plugin_buffer_allocate(memory, bytes,
                                               has_signals ? PLUGIN_BUFFER_PRIVATE : 0, buffer));
    for (size_t at = 0; has_signals && at < bytes; at += sizeof(zeros))
        GANTRY_CHECK(gantry_plugin_buffer_write(buffer, at, sizeof(zeros), zeros));
    own->areas[area] = (struct plugin_registration){
        buffer, 0, buffer->bytes,
        has_signals ? GANTRY_PLUGIN_REGION_STRICT_ORDER | GANTRY_PLUGIN_REGION_NEVER_RESET : 0,
        PLUGIN_PLAIN
    };
    return gantry_plugin_session_register(&own->session, &own->areas[area]);
}

static gantry_status set_up(struct plugin_channel *own, const struct plugin_memory *memory,
                            size_t area_bytes)
{
    GANTRY_CHECK(gantry_plugin_collective_open(&own->plugin, 1, print_warnings));
    own->channel = (struct bench_channel){ &plugin_ops, own->plugin.rank, own->plugin.ranks };
    GANTRY_CHECK(add_area(own, memory, BENCH_SOURCE, area_bytes));
    GANTRY_CHECK(add_area(own, memory, BENCH_TARGET, area_bytes));
    GANTRY_CHECK(add_area(own, memory, BENCH_SIGNALS, own->plugin.ranks * BENCH_SIGNAL_STRIDE));
    return gantry_plugin_collective_barrier(&own->plugin);
}

gantry_status bench_plugin_channel_open(const struct plugin_api *table,
                                        const struct plugin_memory *memory, size_t area_bytes,
                                        uint64_t wait_ms, struct bench_channel **out)
{
    struct plugin_channel *own = calloc(1, sizeof(*own));

    if (!own)
        return gantry_fail(GANTRY_ERR_NO_MEMORY, "out of memory");
    own->session.api = table;
    own->plugin = (struct plugin_collective){ &own->session, .timeout_ms = wait_ms };
    gantry_status status = set_up(own, memory, area_bytes);

    if (status == GANTRY_OK)
        *out = &own->channel;
    else
        free(own);
    return status;
}

static gantry_status tear_down(struct plugin_channel *own)
{
    struct plugin_session *session = &own->session;

    GANTRY_CHECK(gantry_plugin_collective_barrier(&own->plugin));
    GANTRY_CHECK(gantry_plugin_session_destroy_context(session, session->gin_ctx));
    for (int area = 0; area < BENCH_AREAS; area++) {
        GANTRY_CHECK(gantry_plugin_session_deregister(session, own->areas[area].handle));
        gantry_plugin_buffer_free(&own->buffers[area]);
    }
    return gantry_plugin_session_close(session);
}

gantry_status bench_plugin_channel_close(struct bench_channel *channel)
{
    gantry_status status = tear_down((struct plugin_channel *)channel);

    free(channel);
    return status;
}
