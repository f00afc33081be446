/* Operations and their requests. */
#include "gin_fixture/fixture.h"

#include "base/sized.h"
#include "gin_fixture/log.h"

#include <sched.h>

static void announce(const gantry_gin_fixture *fixture, const char *call)
{
    if (fixture->on_data_call)
        fixture->on_data_call(call);
}

static gantry_plugin_result finish(gantry_gin_fixture *fixture, gantry_plugin_result result)
{
    announce(fixture, NULL);
    if (result != GANTRY_PLUGIN_SUCCESS)
        fixture->session.result = result;
    return result;
}

#define CALL(fixture, name, call) (announce(fixture, name), finish(fixture, call))

static void *handle_of(const gantry_gin_buffer *buffer)
{
    if (!buffer)
        return NULL;
    return buffer->fixture->uses_tokens ? buffer->registration.token : buffer->registration.handle;
}

gantry_plugin_result gantry_fixture_call(gantry_gin_fixture *fixture, const gantry_gin_op *op,
                                         struct fixture_request *out)
{
    const struct plugin_api *api = fixture->session.api;
    void *gin_ctx = fixture->session.gin_ctx, **request = &out->handle;
    bool is_get = op->kind == GANTRY_GIN_GET;
    struct plugin_transfer transfer = {
        .context = op->context,
        .peer = op->peer,
        .local = handle_of(is_get ? op->target : op->source),
        .remote = handle_of(is_get ? op->source : op->target),
        .local_offset = is_get ? op->target_offset : op->source_offset,
        .remote_offset = is_get ? op->source_offset : op->target_offset,
        .bytes = op->bytes,
        .options = op->flags & GANTRY_GIN_OP_MORE_FOLLOWS ? GANTRY_PLUGIN_OPTION_MORE_FOLLOWS : 0,
    };
    struct plugin_signal signal = {
        handle_of(op->signal),
        op->signal_offset,
        op->signal_value,
        op->signal_op ? op->signal_op : GANTRY_PLUGIN_SIGNAL_INCREMENT,
        !(op->flags & GANTRY_GIN_OP_WEAK),
    };

    *out = (struct fixture_request){ NULL, NULL, op->context, op->peer, op->bytes };
    if (op->kind == GANTRY_GIN_FLUSH)
        return CALL(fixture, out->call = "iflush",
                    api->flush(gin_ctx, op->context, transfer.remote, op->peer, request));
    if (is_get)
        return CALL(fixture, out->call = "iget",
                    gantry_plugin_api_get(api, gin_ctx, &transfer, request));
    if (!op->signal)
        return CALL(fixture, out->call = "iput",
                    gantry_plugin_api_put(api, gin_ctx, &transfer, request));
    return CALL(fixture, out->call = "iputSignal",
                gantry_plugin_api_put_signal(api, gin_ctx, &transfer, &signal, request));
}

static gantry_status reserve_request(gantry_gin_fixture *fixture)
{
    if (fixture->request_count < fixture->request_capacity)
        return GANTRY_OK;
    size_t capacity = GANTRY_MAX(2 * fixture->request_capacity, 64);
    struct fixture_request *requests = reallocarray(fixture->requests, capacity, sizeof(*requests));

    if (!requests)
        return gantry_fail_memory("a request");
    fixture->requests = requests;
    fixture->request_capacity = capacity;
    return GANTRY_OK;
}

gantry_status gantry_fixture_keep(gantry_gin_fixture *fixture,
                                  const struct fixture_request *request)
{
    GANTRY_CHECK(reserve_request(fixture));
    fixture->requests[fixture->request_count++] = *request;
    if (request->counter)
        ++*request->counter;
    return GANTRY_OK;
}

gantry_status gantry_gin_fixture_post(gantry_gin_fixture *fixture, const gantry_gin_op *op)
{
    struct fixture_request request;
    gantry_gin_op ours;

    GANTRY_CHECK_GIVEN(fixture);
    GANTRY_CHECK_GIVEN(op);
    GANTRY_CHECK(gantry_sized_read(op, &ours, sizeof(ours)));
    if ((unsigned)ours.kind > GANTRY_GIN_FLUSH ||
        ours.flags & ~(uint32_t)(GANTRY_GIN_OP_WEAK | GANTRY_GIN_OP_MORE_FOLLOWS))
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "unknown kind %d, or flags %#x",
                           (int)ours.kind, ours.flags);
    const struct plugin_api *api = fixture->session.api;
    bool is_get = ours.kind == GANTRY_GIN_GET, is_flush = ours.kind == GANTRY_GIN_FLUSH;

    if (is_get ? !api->has_get : is_flush && !api->flush)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "the plugin's %s has no %s",
                           gantry_plugin_abis[api->abi].name, is_get ? "iget" : "iflush");
    GANTRY_CHECK(reserve_request(fixture));
    gantry_plugin_result result = gantry_fixture_call(fixture, &ours, &request);

    GANTRY_CHECK(gantry_fixture_explain(gantry_plugin_status(request.call, result)));
    if (request.handle)
        return gantry_fixture_keep(fixture, &request);
    return is_flush ? GANTRY_OK
                    : gantry_fail(GANTRY_ERR_VENDOR, "%s gave a NULL request", request.call);
}

static gantry_status test(gantry_gin_fixture *fixture, const struct fixture_request *request,
                          int *done)
{
    const struct plugin_session *session = &fixture->session;
    gantry_plugin_result result =
        CALL(fixture, "test", session->api->test(session->coll_comm, request->handle, done));

    if (result == GANTRY_PLUGIN_SUCCESS)
        return GANTRY_OK;
    *done = true;
    return gantry_fail(GANTRY_ERR_VENDOR,
                       "test of an %s of %zu bytes to rank %u on context %d returned %d (%s)",
                       request->call, request->bytes, request->peer, request->context, (int)result,
                       gantry_plugin_result_name(result));
}

gantry_status gantry_fixture_test(gantry_gin_fixture *fixture, size_t first, size_t end)
{
    gantry_status status = GANTRY_OK;
    size_t kept = first;

    for (size_t i = first; i < fixture->request_count; i++) {
        const struct fixture_request *request = &fixture->requests[i];
        int done = 0;

        if (i < end && status == GANTRY_OK)
            status = test(fixture, request, &done);
        if (!done)
            fixture->requests[kept++] = *request;
        else if (request->counter)
            --*request->counter;
    }
    fixture->request_count = kept;
    return status;
}

gantry_status gantry_fixture_progress(gantry_gin_fixture *fixture)
{
    const struct plugin_session *session = &fixture->session;

    if (!session->api->progress || !session->gin_ctx || fixture->never_progresses)
        return GANTRY_OK;
    return gantry_plugin_status(
        "progress", CALL(fixture, "progress", session->api->progress(session->gin_ctx)));
}

gantry_status gantry_fixture_poll(gantry_gin_fixture *fixture)
{
    GANTRY_CHECK(gantry_fixture_test(fixture, 0, fixture->request_count));
    return gantry_fixture_progress(fixture);
}

gantry_status gantry_fixture_wait(gantry_gin_fixture *fixture)
{
    GANTRY_CHECK(gantry_fixture_explain(gantry_fixture_poll(fixture)));
    sched_yield();
    return GANTRY_OK;
}

gantry_status gantry_fixture_fail_pending(const gantry_gin_fixture *fixture)
{
    const struct fixture_request *oldest = fixture->requests;

    return gantry_fail(GANTRY_ERR_TIMEOUT,
                       "an %s of %zu bytes to rank %u on context %d is not done; %zu in flight",
                       oldest->call, oldest->bytes, oldest->peer, oldest->context,
                       fixture->request_count);
}

gantry_status gantry_gin_fixture_drain(gantry_gin_fixture *fixture, size_t left,
                                       gantry_deadline deadline)
{
    GANTRY_CHECK_GIVEN(fixture);
    do
        GANTRY_CHECK(gantry_fixture_wait(fixture));
    while (fixture->request_count > left && gantry_deadline_left_ms(deadline) > 0);
    return fixture->request_count > left ? gantry_fixture_fail_pending(fixture) : GANTRY_OK;
}

gantry_status gantry_gin_fixture_barrier(gantry_gin_fixture *fixture)
{
    GANTRY_CHECK_GIVEN(fixture);
    return gantry_plugin_collective_barrier(&fixture->collective);
}
