/* Posting: checks an operation, and does it on the spot if the CPU can reach the peer's memory.
 * That path takes no lock and allocates nothing. */
#include "rma/api/post.h"

#include "base/status.h"
#include "rma/api/pieces.h"
#include "rma/core/engine.h"
#include "rma/core/team.h"
#include "rma/core/window.h"
#include "rma/mem/gpu/gpu.h"
#include "rma/proto/progress.h"
#include "util/random.h"

#include <inttypes.h>
#include <string.h>

/* From here on, a put to another GPU is written by ours instead of read by the peer's: reading
 * saves a wait before the signal, but is slower over PCIe. */
#define PUSH_BYTES ((size_t)256 << 10)

#define MAX_BATCHED_BYTES ((size_t)64 << 10)

/* Inlined, an operation stays in registers, which halves the cost of a short put. */
#define ON_FAST_PATH static inline __attribute__((always_inline))

struct operation {
    enum rma_message_kind kind; /* PUT or GET */
    gantry_context *context;
    uint32_t rank;
    gantry_place local, remote;
    size_t bytes;
    const gantry_signal *signal;
    /* Of a list, from malloc(). The places and `bytes` are then its first piece's. */
    struct rma_pieces pieces;
    bool may_gather, signal_may_lag;
};

gantry_place gantry_place_of(const void *host_address)
{
    return (gantry_place){ NULL, (uintptr_t)host_address };
}

static gantry_status report_closed(const char *role, uint32_t rank)
{
    return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "rank %u has closed the %s's window", rank,
                       role);
}

static bool is_closed(gantry_place place, uint32_t rank)
{
    return atomic_load_explicit(&place.window->parts[rank].is_closed, memory_order_relaxed);
}

ON_FAST_PATH gantry_status check_place(const gantry_team *team, const char *role,
                                       gantry_place place, uint32_t rank, size_t bytes,
                                       bool is_written)
{
    if (!place.window || place.window->team != team)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "the %s is in no window of this team",
                           role);
    uint64_t size = place.window->parts[rank].bytes;

    if (!rma_range_fits(place.offset, bytes, size))
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           "the %s, %zu bytes at offset %" PRIu64 ", exceeds rank %u's %" PRIu64
                           " bytes of the window",
                           role, bytes, place.offset, rank, size);
    if (is_written && place.window->parts[rank].is_read_only)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           "the %s is in rank %u's part of the window, which is read-only", role,
                           rank);
    return is_closed(place, rank) ? report_closed(role, rank) : GANTRY_OK;
}

gantry_status gantry_rma_word_check(const gantry_team *team, gantry_place word, uint32_t rank)
{
    GANTRY_CHECK(check_place(team, "signal", word, rank, sizeof(uint64_t), true));
    if ((word.offset + word.window->parts[rank].misalignment) % sizeof(uint64_t) != 0)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           "the signal at offset %" PRIu64 " is not aligned to 8 bytes on rank %u",
                           word.offset, rank);
    return GANTRY_OK;
}

ON_FAST_PATH gantry_status check(const struct operation *op)
{
    const gantry_context *context = op->context;

    GANTRY_CHECK_GIVEN(context);
    const gantry_team *team = context->team;
    bool is_put = op->kind == RMA_MESSAGE_PUT;
    const char *local_role = is_put ? "source" : "target";

    GANTRY_CHECK(rma_team_check_rank(team, op->rank));
    if (atomic_load(&team->peers[op->rank].state) != RMA_PEER_CONNECTED)
        return gantry_rma_peer_report(&team->peers[op->rank]);
    if (op->signal) {
        if (op->signal->op != GANTRY_SIGNAL_INCREMENT && op->signal->op != GANTRY_SIGNAL_ADD)
            return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "%d is not a signal operation",
                               (int)op->signal->op);
        GANTRY_CHECK(gantry_rma_word_check(team, op->signal->word, op->rank));
    }
    if (op->bytes == 0)
        return GANTRY_OK;
    GANTRY_CHECK(
        check_place(team, is_put ? "target" : "source", op->remote, op->rank, op->bytes, is_put));
    if (op->local.window)
        return check_place(team, local_role, op->local, team->rank, op->bytes, !is_put);
    if (op->local.offset == 0 || !rma_range_fits(op->local.offset, op->bytes, UINTPTR_MAX))
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "the %s is neither a window nor an address",
                           local_role);
    return GANTRY_OK;
}

static char *local_address(gantry_place place)
{
    return place.window ? place.window->own.base + place.offset : (char *)(uintptr_t)place.offset;
}

static struct rma_gpu *local_gpu(gantry_place place)
{
    return place.window ? place.window->own.gpu : NULL;
}

/* Where that GPU, or the CPU for NULL, finds the rank's bytes; NULL if it cannot. */
static char *mapped_address(gantry_place place, uint32_t rank, const struct rma_gpu *gpu)
{
    const struct rma_region *mapping = &place.window->parts[rank].mapping;

    return mapping->base && mapping->gpu == gpu ? mapping->base + place.offset : NULL;
}

static uint64_t addend(const gantry_signal *signal)
{
    return signal->op == GANTRY_SIGNAL_INCREMENT ? 1 : signal->value;
}

static bool awaits_stream(const gantry_context *context)
{
    return atomic_load_explicit(&context->has_marks, memory_order_acquire);
}

/* The peer's bytes, if the CPU can address both them and ours; else NULL. */
ON_FAST_PATH char *reach_by_cpu(const struct operation *op)
{
    return local_gpu(op->local) ? NULL : mapped_address(op->remote, op->rank, NULL);
}

/* Does what the CPU can do at once, and takes that out of `op`. */
ON_FAST_PATH void do_on_the_spot(struct operation *op)
{
    char *remote;

    if (awaits_stream(op->context))
        return;
    if (op->bytes > 0 && (remote = reach_by_cpu(op))) {
        char *local = local_address(op->local);

        if (op->kind == RMA_MESSAGE_PUT)
            memmove(remote, local, op->bytes);
        else
            memmove(local, remote, op->bytes);
        op->bytes = 0;
    }
    /* A signal must not overtake what is still on its way. */
    if (op->bytes == 0 && op->signal &&
        !atomic_load_explicit(&op->context->send_queues[op->rank].is_busy, memory_order_acquire) &&
        (remote = mapped_address(op->signal->word, op->rank, NULL))) {
        atomic_fetch_add((_Atomic uint64_t *)remote, addend(op->signal));
        op->signal = NULL;
    }
}

static void choose_route(const struct operation *op, gantry_request *request)
{
    if (!request->gpu)
        return;
    const struct rma_part *remote = &op->remote.window->parts[op->rank];
    const struct rma_part *beside_local = &op->local.window->parts[op->rank];
    /* The peer has mapped our source for the GPU that holds its own part of that window. */
    bool can_pull = op->kind == RMA_MESSAGE_PUT && beside_local->maps_ours &&
                    !is_closed(op->local, op->rank) && remote->gpu_id != 0 &&
                    beside_local->gpu_id == remote->gpu_id;

    request->mapped = mapped_address(op->remote, op->rank, request->gpu);
    request->inaccessible = op->local.window->own.inaccessible | remote->mapping.inaccessible;
    request->is_on_same_gpu = remote->gpu_id == request->gpu->id;
    /* Pulling a list would take a message for each piece. */
    bool prefers_pull =
        op->pieces.count <= 1 && (request->is_on_same_gpu || op->bytes < PUSH_BYTES);

    if (can_pull && (!request->mapped || prefers_pull)) {
        request->route = RMA_ROUTE_PULL;
        request->message.kind = RMA_MESSAGE_PULL;
    } else if (request->mapped) {
        request->route = RMA_ROUTE_DIRECT;
    }
}

/* A short put behind others that are in flight starts with the next round, together with whatever
 * is posted until then. Nobody learns of its arrival but by a signal, which starts it at once, or
 * by a test or a wait, which make a round. A signal that may lag waits too: its poster polls. */
static bool joins_batch(const struct operation *op, const struct rma_peer *peer)
{
    return op->kind == RMA_MESSAGE_PUT && (!op->signal || op->signal_may_lag) &&
           op->bytes <= MAX_BATCHED_BYTES && peer->out->acknowledged < peer->out->made;
}

/* The last request of the put's send queue, if the put can become a piece of it; else NULL. */
static gantry_request *find_gatherer(const struct operation *op)
{
    struct rma_send_queue *send_queue = &op->context->send_queues[op->rank];

    if (!op->may_gather || !send_queue->unstarted || awaits_stream(op->context))
        return NULL;
    gantry_request *last =
        RMA_LIST_ENTRY(send_queue->requests.previous, gantry_request, in_send_queue);

    return last->may_gather && last->piece == 0 && last->bytes_sent == 0 &&
                   last->piece_count < RMA_MAX_RUN &&
                   last->message.window == op->remote.window->id &&
                   last->message.source_window == op->local.window->id
               ? last
               : NULL;
}

/* Returns false, having changed nothing, if memory is short. */
static bool gather(gantry_request *request, const struct operation *op)
{
    struct rma_message *first = &request->message;

    if (!request->pieces) {
        if (!(request->pieces = malloc(RMA_MAX_RUN * sizeof(*request->pieces))))
            return false;
        request->pieces[request->piece_count++] =
            (gantry_piece){ first->offset, first->source_offset, first->bytes };
        request->route = RMA_ROUTE_DIRECT;
        first->kind = RMA_MESSAGE_PUT;
    }
    atomic_store_explicit(&request->extra_claims, (unsigned)request->piece_count,
                          memory_order_relaxed);
    request->pieces[request->piece_count++] =
        (gantry_piece){ op->remote.offset, op->local.offset, op->bytes };
    return true;
}

/* With the engine's lock. */
static gantry_status queue_locked(const struct operation *op, gantry_request **out)
{
    gantry_team *team = op->context->team;

    /* The peer, or one of its windows, may have gone since we looked without the lock. */
    GANTRY_CHECK(check(op));
    if (op->may_gather)
        gantry_rma_engine_count_poll(team->engine);
    gantry_request *request = find_gatherer(op);

    if (request && gather(request, op)) {
        *out = request;
        gantry_rma_engine_posted(team->engine, NULL);
        return GANTRY_OK;
    }
    gantry_request model = {
        .message.kind = RMA_MESSAGE_PUT,
        .engine = team->engine,
        .context = op->context,
        .peer = &team->peers[op->rank],
        .send_queue = &op->context->send_queues[op->rank],
        .is_claimed = out != NULL,
        .pieces = op->pieces.array,
        .piece_count = op->pieces.count,
        .piece_bytes = op->pieces.bytes,
    };

    if (op->bytes > 0) {
        model.message = (struct rma_message){ (uint8_t)op->kind, .window = op->remote.window->id,
                                              .bytes = op->bytes, .offset = op->remote.offset };
        if (op->local.window) {
            model.message.source_window = op->local.window->id;
            model.message.source_offset = op->local.offset;
        }
        model.local = local_address(op->local);
        model.gpu = local_gpu(op->local);
        choose_route(op, &model);
        model.may_gather = op->may_gather && model.mapped;
    }
    if (op->signal) {
        model.message.signal_window = op->signal->word.window->id;
        model.message.signal_offset = op->signal->word.offset;
        model.message.signal_value = addend(op->signal);
        model.message.order = gantry_mix64((uintptr_t)op->context) & INT8_MAX;
        model.message.signal_may_lag =
            op->signal_may_lag && op->signal->word.window->parts[op->rank].gpu_id != 0;
    }
    if (!(request = gantry_rma_request_queue(&model)))
        return gantry_fail_memory("a request");
    if (out)
        *out = request;
    gantry_rma_engine_posted(team->engine, joins_batch(op, model.peer) ? NULL : model.peer);
    return GANTRY_OK;
}

static __attribute__((noinline)) gantry_status queue(struct operation op, gantry_request **out)
{
    struct rma_engine *engine = op.context->team->engine;

    gantry_rma_engine_lock(engine);
    gantry_status st = queue_locked(&op, out);

    gantry_rma_engine_unlock(engine);
    return st;
}

ON_FAST_PATH gantry_status post(struct operation *op, gantry_request **out)
{
    GANTRY_CHECK(check(op));
    do_on_the_spot(op);
    if (op->bytes > 0 || op->signal)
        return queue(*op, out);
    if (out)
        *out = &gantry_rma_finished_request;
    return GANTRY_OK;
}

gantry_status gantry_rma_put(gantry_context *context, uint32_t peer, gantry_place target,
                             gantry_place source, size_t bytes, gantry_request **out)
{
    return post(&(struct operation){ RMA_MESSAGE_PUT, context, peer, source, target, bytes }, out);
}

gantry_status gantry_rma_put_gathered(gantry_context *context, uint32_t peer, gantry_place target,
                                      gantry_place source, size_t bytes, gantry_request **out)
{
    struct operation op = { RMA_MESSAGE_PUT, context, peer, source, target, bytes };

    op.may_gather = out && source.window && bytes > 0 && bytes <= MAX_BATCHED_BYTES;
    return post(&op, out);
}

gantry_status gantry_rma_get(gantry_context *context, uint32_t peer, gantry_place target,
                             gantry_place source, size_t bytes, gantry_request **out)
{
    return post(&(struct operation){ RMA_MESSAGE_GET, context, peer, target, source, bytes }, out);
}

gantry_status gantry_rma_put_signal(gantry_context *context, uint32_t peer, gantry_place target,
                                    gantry_place source, size_t bytes, const gantry_signal *signal,
                                    gantry_request **out)
{
    GANTRY_CHECK_GIVEN(signal);
    return post(
        &(struct operation){ RMA_MESSAGE_PUT, context, peer, source, target, bytes, signal }, out);
}

gantry_status gantry_rma_put_lagging_signal(gantry_context *context, uint32_t peer,
                                            gantry_place target, gantry_place source, size_t bytes,
                                            const gantry_signal *signal, gantry_request **out)
{
    struct operation op = { RMA_MESSAGE_PUT, context, peer, source, target, bytes, signal };

    op.signal_may_lag = true;
    return post(&op, out);
}

gantry_status gantry_rma_signal(gantry_context *context, uint32_t peer, const gantry_signal *signal,
                                gantry_request **out)
{
    GANTRY_CHECK_GIVEN(signal);
    return post(&(struct operation){ RMA_MESSAGE_PUT, context, peer, .signal = signal }, out);
}

/* The put that is one piece of `list`. An offset that overflows becomes one that fits nowhere. */
static struct operation piece_of(const struct operation *list, gantry_piece piece)
{
    struct operation op = *list;

    if (__builtin_add_overflow(op.remote.offset, piece.target_offset, &op.remote.offset))
        op.remote.offset = UINT64_MAX;
    if (__builtin_add_overflow(op.local.offset, piece.source_offset, &op.local.offset))
        op.local.offset = UINT64_MAX;
    op.bytes = piece.bytes;
    return op;
}

/* The bytes from a place that passed check() to the end of the rank's part. */
static uint64_t room_at(gantry_place place, uint32_t rank)
{
    return (place.window ? place.window->parts[rank].bytes : UINTPTR_MAX) - place.offset;
}

/* Checks each piece as it copies it, so that what is sent is what was checked. Skips empty ones.
 * Once a piece has passed the whole check, the others need only fit. */
static gantry_status take_pieces(struct operation *list, const gantry_piece *pieces, size_t count)
{
    struct rma_pieces *taken = &list->pieces;

    for (size_t i = 0; i < count; i++) {
        gantry_piece piece = pieces[i];

        if (piece.bytes == 0)
            continue;
        struct operation op = piece_of(list, piece);
        gantry_status st = check(&op);

        if (st != GANTRY_OK)
            return gantry_fail(st, "piece %zu: %s", i, gantry_last_error());
        taken->bytes = taken->count == 0 || taken->bytes == piece.bytes ? piece.bytes : 0;
        taken->array[taken->count++] = piece;
        i += gantry_rma_pieces_append(taken, pieces + i + 1, count - i - 1,
                                      room_at(list->remote, list->rank),
                                      room_at(list->local, list->context->team->rank));
    }
    return GANTRY_OK;
}

gantry_status gantry_rma_put_list(gantry_context *context, uint32_t peer, gantry_place target,
                                  gantry_place source, const gantry_piece *pieces, size_t count,
                                  const gantry_signal *signal, gantry_request **out)
{
    struct operation list = { RMA_MESSAGE_PUT, context, peer, source, target, .signal = signal };

    GANTRY_CHECK(check(&list));
    if (count == 0)
        return post(&list, out);
    GANTRY_CHECK_GIVEN(pieces);
    if (!source.window && source.offset == 0)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           "the source is neither a window nor an address");
    gantry_piece *copy = list.pieces.array = reallocarray(NULL, count, sizeof(*pieces));

    if (!copy)
        return gantry_fail_memory("a list of pieces");

    gantry_status st = take_pieces(&list, pieces, count);

    if (st == GANTRY_OK && list.pieces.count > 0) {
        char *remote = awaits_stream(context) ? NULL : reach_by_cpu(&list);

        if (!remote) {
            if ((st = queue(piece_of(&list, copy[0]), out)) != GANTRY_OK)
                free(copy);
            return st; // NOLINT(clang-analyzer-unix.Malloc): the request has the pieces
        }
        for (const gantry_piece *it = copy; it < copy + list.pieces.count; it++)
            memmove(remote + it->target_offset, local_address(source) + it->source_offset,
                    it->bytes);
    }
    free(copy);
    GANTRY_CHECK(st);
    return post(&(struct operation){ RMA_MESSAGE_PUT, context, peer, .signal = signal }, out);
}

gantry_status gantry_rma_flush(gantry_context *context, uint32_t peer, gantry_request **out)
{
    GANTRY_CHECK_GIVEN(context);
    GANTRY_CHECK_GIVEN(out);
    gantry_team *team = context->team;
    gantry_request model = { .engine = team->engine, .context = context, .is_claimed = true };

    GANTRY_CHECK(gantry_rma_team_check_owner(team));
    if (peer != GANTRY_ANY_RANK) {
        GANTRY_CHECK(rma_team_check_rank(team, peer));
        model.peer = &team->peers[peer];
        model.send_queue = &context->send_queues[peer];
    }
    gantry_rma_engine_lock(team->engine);
    gantry_request *flush = gantry_rma_request_queue(&model);

    if (flush)
        gantry_rma_flush_try(*out = flush);
    gantry_rma_engine_unlock(team->engine);
    return flush ? GANTRY_OK : gantry_fail_memory("a request");
}
