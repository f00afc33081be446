#include "base/settings.h"
#include "base/sized.h"
#include "gin_fixture/fixture.h"
#include "gin_fixture/log.h"

#include <limits.h>

static gantry_status open_memory(gantry_gin_fixture *fixture, gantry_memory_kind kind)
{
    gantry_job_info job = { .size = sizeof(job) };

    if ((unsigned)kind > GANTRY_MEMORY_HIP)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "unknown kind of memory: %d", (int)kind);
    GANTRY_CHECK(gantry_job_describe(fixture->collective.job, &job));
    GANTRY_CHECK(gantry_plugin_memory_open(PLUGIN_MEMORY_HOST, 0, &fixture->host));
    return gantry_plugin_memory_open(
        kind == GANTRY_MEMORY_CUDA  ? PLUGIN_MEMORY_CUDA
        : kind == GANTRY_MEMORY_HIP ? PLUGIN_MEMORY_HIP
                                    : PLUGIN_MEMORY_HOST,
        job.local_rank == GANTRY_RANK_UNKNOWN ? job.rank : job.local_rank, &fixture->memory);
}

static gantry_status set_up(gantry_gin_fixture *fixture, const gantry_gin_fixture_opts *opts)
{
    enum plugin_abi abi = PLUGIN_ABI_COUNT;

    if (!opts->plugin || opts->contexts > INT_MAX)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           opts->plugin ? "too many contexts" : "no plugin is named");
    if (opts->abi && !gantry_plugin_abi_parse(opts->abi, &abi))
        return gantry_fail(
            GANTRY_ERR_INVALID_ARGUMENT, "\"%.40s\" is no ABI version: expected one from %s to %s",
            opts->abi, gantry_plugin_abis[0].name, gantry_plugin_abis[PLUGIN_ABI_COUNT - 1].name);
    fixture->session.api = &fixture->api;
    fixture->collective =
        (struct plugin_collective){ &fixture->session, opts->job, opts->timeout_ms };
    if (!opts->timeout_ms)
        GANTRY_CHECK(
            gantry_setting_number(GANTRY_SETTING_TIMEOUT_MS, &fixture->collective.timeout_ms));
    GANTRY_CHECK(open_memory(fixture, opts->memory));
    GANTRY_CHECK(gantry_plugin_library_open(opts->plugin, &fixture->library));
    GANTRY_CHECK(
        gantry_plugin_library_api(&fixture->library, opts->abi ? (int)abi : -1, &fixture->api));
    if (fixture->api.version == 11 && opts->contexts > 1)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "gin-v11 has one context");
    return gantry_plugin_collective_open(&fixture->collective, (int)GANTRY_MAX(opts->contexts, 1),
                                         gantry_fixture_logger);
}

struct first_failure {
    gantry_status status;
    char message[GANTRY_MESSAGE_BYTES];
};

static void keep_first(struct first_failure *first, gantry_status status)
{
    if (gantry_fixture_explain(status) == GANTRY_OK || first->status != GANTRY_OK)
        return;
    first->status = status;
    snprintf(first->message, sizeof(first->message), "%s", gantry_last_error());
}

static gantry_status tear_down(gantry_gin_fixture *fixture, struct first_failure *first)
{
    struct plugin_session *session = &fixture->session;

    keep_first(first, gantry_plugin_session_destroy_context(session, session->gin_ctx));
    for (gantry_gin_buffer *buffer = fixture->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        keep_first(first, gantry_gin_buffer_close(buffer));
    }
    keep_first(first, gantry_plugin_session_close(session));
    gantry_plugin_library_close(&fixture->library);
    gantry_plugin_memory_close(&fixture->memory);
    free(fixture->requests);
    free(fixture);
    return first->status == GANTRY_OK ? GANTRY_OK
                                      : gantry_fail(first->status, "%s", first->message);
}

gantry_status gantry_gin_fixture_open(const gantry_gin_fixture_opts *opts, gantry_gin_fixture **out)
{
    struct first_failure first = { GANTRY_OK };
    gantry_gin_fixture_opts ours;

    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(gantry_sized_read(opts, &ours, sizeof(ours)));
    gantry_gin_fixture *fixture = calloc(1, sizeof(*fixture));

    if (!fixture)
        return gantry_fail_memory("a fixture");
    keep_first(&first, set_up(fixture, &ours));
    if (first.status != GANTRY_OK)
        return tear_down(fixture, &first);
    *out = fixture;
    return GANTRY_OK;
}

gantry_status gantry_gin_fixture_close(gantry_gin_fixture *fixture)
{
    struct first_failure first = { GANTRY_OK };

    if (!fixture)
        return GANTRY_OK;
    keep_first(&first, gantry_gin_fixture_drain(
                           fixture, 0, gantry_deadline_after_ms(fixture->collective.timeout_ms)));
    keep_first(&first, gantry_gin_fixture_barrier(fixture));
    return tear_down(fixture, &first);
}

gantry_status gantry_gin_fixture_describe(const gantry_gin_fixture *fixture,
                                          gantry_gin_fixture_info *out)
{
    GANTRY_CHECK_GIVEN(fixture);
    const struct plugin_session *session = &fixture->session;
    bool has_dmabuf = session->properties.memory_types & GANTRY_PLUGIN_MEMORY_DMABUF;
    gantry_gin_fixture_info info = {
        .rank = fixture->collective.rank,
        .ranks = fixture->collective.ranks,
        .features = (fixture->api.has_get ? GANTRY_GIN_HAS_GET : 0) |
                    (fixture->api.flush ? GANTRY_GIN_HAS_FLUSH : 0) |
                    (has_dmabuf ? GANTRY_GIN_HAS_DMABUF : 0),
        .depth = session->depth,
        .last_result = (int32_t)session->result,
        .abi = gantry_plugin_abis[fixture->api.abi].name,
        .table = fixture->api.raw,
        .coll_comm = session->coll_comm,
        .gin_ctx = session->gin_ctx,
    };

    return gantry_sized_write(&info, sizeof(info), out);
}
