#include "rma/ucx/worker.h"

#include "rma/engine.h"
#include "rma/secret.h"
#include "rma/ucx/context.h"
#include "rma/ucx/link.h"

#include <signal.h>
#include <sys/epoll.h>

/* UCX has one thread for the whole process. A child lacks it, yet shares its epoll set. */
static bool is_forked;

void gantry_ucx_worker_note_fork(void)
{
    is_forked = true;
}

static gantry_ucs_status on_packet(void *argument, const void *header, size_t header_bytes,
                                   void *data, size_t bytes,
                                   const struct gantry_ucp_am_recv_param *param)
{
    struct gantry_ucx_packet packet = { header, header_bytes, data, bytes,
                                        param->recv_attr & GANTRY_UCP_AM_RECV_ATTR_FLAG_RNDV };

    return gantry_ucx_deliver(argument, &packet) && packet.is_remote ? GANTRY_UCS_INPROGRESS
                                                                     : GANTRY_UCS_OK;
}

static gantry_status create_handle(struct gantry_ucx_worker *worker)
{
    const struct gantry_ucx *ucx = worker->ucx;
    const struct gantry_ucp_worker_params params = { GANTRY_UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                                     GANTRY_UCS_THREAD_MODE_SERIALIZED };
    const struct gantry_ucp_am_handler_param handler = {
        GANTRY_UCP_AM_HANDLER_PARAM_FIELD_ID | GANTRY_UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
            GANTRY_UCP_AM_HANDLER_PARAM_FIELD_CB | GANTRY_UCP_AM_HANDLER_PARAM_FIELD_ARG,
        GANTRY_UCX_PACKET_ID, GANTRY_UCP_AM_FLAG_WHOLE_MSG, on_packet, worker
    };
    struct gantry_ucp_worker_attr attributes = {
        GANTRY_UCP_WORKER_ATTR_FIELD_ADDRESS | GANTRY_UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
        .address_flags = GANTRY_UCP_WORKER_ADDRESS_FLAG_NET_ONLY,
    };

    GANTRY_CHECK(gantry_ucx_context_open(ucx, &worker->context));

    gantry_ucs_status status = ucx->ucp_worker_create(worker->context, &params, &worker->handle);

    if (status == GANTRY_UCS_OK)
        status = ucx->ucp_worker_set_am_recv_handler(worker->handle, &handler);
    if (status == GANTRY_UCS_OK)
        status = ucx->ucp_worker_get_efd(worker->handle, &worker->events);
    if (status == GANTRY_UCS_OK)
        status = ucx->ucp_worker_query(worker->handle, &attributes);
    GANTRY_CHECK(gantry_ucx_check(ucx, status, "UCX cannot make a worker"));
    worker->address = attributes.address;
    worker->address_bytes = attributes.address_length;
    return GANTRY_OK;
}

static gantry_status start(struct gantry_ucx_worker *worker)
{
    struct epoll_event event = { .events = EPOLLONESHOT };
    sigset_t previous;

    GANTRY_CHECK(gantry_ucx_start(&worker->ucx));
    GANTRY_CHECK(gantry_secret_fill(&worker->id, sizeof(worker->id)));
    GANTRY_CHECK(
        gantry_depot_create(GANTRY_UCX_INBOX_BYTES + GANTRY_UCX_LANDING_BYTES, &worker->memory));
    gantry_pages_init(&worker->landing, worker->memory->base, GANTRY_UCX_LANDING_BYTES);
    gantry_pages_init(&worker->inboxes, worker->memory->base + GANTRY_UCX_LANDING_BYTES,
                      GANTRY_UCX_INBOX_BYTES);

    /* UCX's thread inherits our mask, and must not take the host program's signals. */
    sigset_t blocked;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    gantry_ucx_enter();
    gantry_status st = create_handle(worker);

    gantry_ucx_leave();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (st == GANTRY_OK && epoll_ctl(worker->engine->epoll, EPOLL_CTL_ADD, worker->events, &event))
        return gantry_fail_errno("cannot watch UCX's events");
    return st;
}

static void destroy(struct gantry_ucx_worker *worker)
{
    gantry_ucx_enter();
    if (worker->address) {
        epoll_ctl(worker->engine->epoll, EPOLL_CTL_DEL, worker->events, NULL);
        gantry_ucx_channels_close(worker);
        worker->ucx->ucp_worker_release_address(worker->handle, worker->address);
    }
    if (worker->handle)
        worker->ucx->ucp_worker_destroy(worker->handle);
    if (worker->context)
        worker->ucx->ucp_cleanup(worker->context);
    gantry_ucx_leave();
    if (worker->memory)
        gantry_depot_destroy(worker->memory);
    free(worker->links);
    free(worker);
}

static void publish(struct gantry_engine *engine, struct gantry_ucx_worker *worker)
{
    gantry_engine_lock(engine);
    engine->ucx = worker;
    engine->must_poll = true; /* the engine's thread has to arm it */
    gantry_engine_unlock(engine);
}

static gantry_status create(struct gantry_engine *engine)
{
    if (is_forked)
        return gantry_fail(GANTRY_ERR_INVALID_STATE,
                           "UCX cannot run in this process, which was forked while UCX was open: "
                           "fork before connecting, or start a new program");

    struct gantry_ucx_worker *worker = calloc(1, sizeof(*worker));

    if (!worker)
        return gantry_fail_memory("a UCX worker");
    worker->engine = engine;
    gantry_list_init(&worker->busy_links);
    gantry_list_init(&worker->channels);

    gantry_status st = start(worker);

    if (st == GANTRY_OK)
        publish(engine, worker);
    else
        destroy(worker);
    return st;
}

gantry_status gantry_ucx_worker_acquire(struct gantry_engine *engine,
                                        struct gantry_ucx_worker **out)
{
    gantry_setup_lock();
    gantry_status st = engine->ucx ? GANTRY_OK : create(engine);

    if (st == GANTRY_OK) {
        engine->ucx->references++;
        *out = engine->ucx;
    }
    gantry_setup_unlock();
    return st;
}

void gantry_ucx_worker_release(struct gantry_ucx_worker *worker)
{
    gantry_setup_lock();
    if (--worker->references == 0) {
        publish(worker->engine, NULL);
        destroy(worker);
    }
    gantry_setup_unlock();
}

void gantry_ucx_worker_receive(struct gantry_ucx_worker *worker)
{
    gantry_ucx_enter();
    worker->engine->work += worker->ucx->ucp_worker_progress(worker->handle);
    if (worker->has_broken_channel)
        gantry_ucx_channels_sweep(worker);
    gantry_ucx_leave();
}

void gantry_ucx_worker_send(struct gantry_ucx_worker *worker)
{
    for (struct gantry_list *node = worker->busy_links.next; node != &worker->busy_links;) {
        struct gantry_ucx_link *link = GANTRY_LIST_ITEM(node, struct gantry_ucx_link, in_worker);

        node = node->next;
        gantry_ucx_push(link);
    }
    worker->engine->must_poll |= !gantry_list_is_empty(&worker->busy_links);
}

bool gantry_ucx_worker_arm(struct gantry_ucx_worker *worker)
{
    struct epoll_event event = { .events = EPOLLIN | EPOLLONESHOT };

    gantry_ucx_enter();
    gantry_ucs_status status = worker->ucx->ucp_worker_arm(worker->handle);

    gantry_ucx_leave();
    if (status == GANTRY_UCS_ERR_BUSY)
        return false;
    if (status != GANTRY_UCS_OK ||
        epoll_ctl(worker->engine->epoll, EPOLL_CTL_MOD, worker->events, &event) != 0)
        worker->engine->must_poll = true;
    return true;
}
