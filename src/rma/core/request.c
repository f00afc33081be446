#include "rma/core/request.h"

#include "rma/core/engine.h"
#include "rma/core/team.h"

#include <stdlib.h>

#define MAX_SPARES 4096

gantry_request gantry_rma_finished_request = { .is_finished = true };

void gantry_rma_send_queue_init(struct rma_send_queue *send_queue)
{
    rma_list_init(&send_queue->requests);
    rma_list_init(&send_queue->in_peer);
}

static bool is_flush(const gantry_request *request)
{
    return request->message.kind == 0;
}

static void join_send_queue(gantry_request *request)
{
    struct rma_send_queue *send_queue = request->send_queue;
    struct rma_peer *peer = request->peer;

    rma_list_append(&send_queue->requests, &request->in_send_queue);
    atomic_store_explicit(&send_queue->is_busy, true, memory_order_relaxed);
    send_queue->may_lag |= request->message.signal_may_lag;
    if (is_flush(request))
        return;
    rma_list_append(send_queue == &peer->replies ? &peer->reply_requests : &peer->requests,
                    &request->in_peer);
    if (!send_queue->unstarted) {
        send_queue->unstarted = &request->in_send_queue;
        rma_list_append(&peer->ready_send_queues, &send_queue->in_peer);
    }
}

gantry_request *gantry_rma_request_queue(const gantry_request *model)
{
    struct rma_engine *engine = model->engine;
    struct rma_list *spare = rma_list_pop(&engine->spare_requests);
    gantry_request *request;

    if (spare) {
        engine->spare_count--;
        request = RMA_LIST_ENTRY(spare, gantry_request, in_context);
    } else if (!(request = malloc(sizeof(*request)))) {
        return NULL;
    }
    *request = *model;
    request->references = 1;
    rma_list_init(&request->in_context);
    rma_list_init(&request->in_send_queue);
    rma_list_init(&request->in_peer);
    if (request->context) {
        request->number = ++request->context->posted;
        rma_list_append(&request->context->requests, &request->in_context);
    }
    if (request->send_queue)
        join_send_queue(request);
    return request;
}

void gantry_rma_request_free(gantry_request *request)
{
    struct rma_engine *engine = request->engine;

    rma_list_remove(&request->in_context);
    free(request->pieces);
    if (request->owns_local)
        free(request->local);
    if (engine->spare_count == MAX_SPARES) {
        free(request);
        return;
    }
    rma_list_append(&engine->spare_requests, &request->in_context);
    engine->spare_count++;
}

void gantry_rma_request_abandon(gantry_request *request)
{
    request->is_claimed = false;
    /* Something stands before it, so neither list gets a new head. */
    if (is_flush(request)) {
        rma_list_remove(&request->in_send_queue);
        gantry_rma_request_free(request);
    }
}

static void note_loss(const gantry_request *request)
{
    struct rma_send_queue *send_queue = request->send_queue;

    if (send_queue->first_lost == 0)
        send_queue->first_lost = request->number;
    send_queue->last_lost = request->number;
    send_queue->told_at = 0;
    request->context->has_losses = true;
}

/* A flush fails for the losses before it. Only a flush of every peer that is posted once they have
 * been told of passes over them, so that the ranks that are left can go on. */
static void report_losses(gantry_request *flush)
{
    gantry_context *context = flush->context;

    for (uint32_t rank = 0; context->has_losses && rank < context->team->size; rank++) {
        struct rma_send_queue *send_queue = &context->send_queues[rank];
        bool is_news = send_queue->told_at == 0 || flush->number <= send_queue->told_at;

        if (send_queue->first_lost == 0 || flush->number < send_queue->first_lost ||
            (flush->send_queue ? flush->send_queue != send_queue : !is_news))
            continue;
        flush->failed_peer = &context->team->peers[rank];
        if (send_queue->told_at == 0 && flush->number > send_queue->last_lost)
            send_queue->told_at = context->posted;
    }
}

static void retire(gantry_request *request)
{
    gantry_context *context = request->context;
    struct rma_send_queue *send_queue = request->send_queue;

    if (is_flush(request))
        report_losses(request);
    rma_list_remove(&request->in_context);
    rma_list_remove(&request->in_send_queue);
    rma_list_remove(&request->in_peer);
    if (send_queue && rma_list_is_empty(&send_queue->requests) && !send_queue->may_lag)
        atomic_store_explicit(&send_queue->is_busy, false, memory_order_release);
    if (request->is_claimed) {
        rma_list_append(&context->unclaimed, &request->in_context);
        atomic_store_explicit(&request->is_finished, true, memory_order_release);
        return;
    }
    if (context && send_queue && request->failed_peer)
        note_loss(request);
    gantry_rma_request_free(request);
}

/* The list's first request if it is a flush, else NULL. `member` is the offset of its node. */
static gantry_request *leading_flush(struct rma_list *list, size_t member)
{
    if (rma_list_is_empty(list))
        return NULL;
    gantry_request *first = (gantry_request *)((char *)list->next - member);

    return is_flush(first) ? first : NULL;
}

static void finish_flushes(gantry_context *context, struct rma_send_queue *send_queue)
{
    gantry_request *flush;

    while (send_queue &&
           (flush = leading_flush(&send_queue->requests, offsetof(gantry_request, in_send_queue))))
        retire(flush);
    while ((flush = leading_flush(&context->requests, offsetof(gantry_request, in_context))))
        retire(flush);
}

void gantry_rma_flush_try(gantry_request *flush)
{
    finish_flushes(flush->context, flush->send_queue);
}

static void finish(gantry_request *request)
{
    gantry_context *context = request->context;
    struct rma_send_queue *send_queue = request->send_queue;

    retire(request);
    if (context)
        finish_flushes(context, send_queue);
}

void gantry_rma_request_unref(gantry_request *request)
{
    if (--request->references == 0)
        finish(request);
}

void gantry_rma_request_fail(gantry_request *request)
{
    request->send_queue->unstarted = NULL;
    rma_list_remove(&request->send_queue->in_peer);
    request->failed_peer = request->peer;
    finish(request);
}

void gantry_rma_send_queue_advance(struct rma_send_queue *send_queue)
{
    gantry_request *started = RMA_LIST_ENTRY(send_queue->unstarted, gantry_request, in_send_queue);
    struct rma_list *next = send_queue->unstarted->next;

    while (next != &send_queue->requests &&
           is_flush(RMA_LIST_ENTRY(next, gantry_request, in_send_queue)))
        next = next->next;
    send_queue->unstarted = next == &send_queue->requests ? NULL : next;
    gantry_rma_request_unref(started);
}
