/* Each pair makes a team of its own, so that one which cannot connect is one broken cell. */
#include "tools/check/pairs.h"

#include "tools/bench/binding.h"
#include "tools/bench/measure.h"
#include "tools/bench/team_channel.h"
#include "tools/check/gpu.h"
#include "util/clock.h"
#include "util/text.h"

#include <gantry/check.h>
#include <gantry/cuda.h>
#include <gantry/topology.h>

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define ROUND_TRIP_MS 60
#define BANDWIDTH_MS 80
#define GPU_BURST_BYTES (4 * CHECK_LARGE_BYTES)

struct introduction {
    char host[256];
    char gpu[48]; /* its UUID, or "" */
    gantry_team_handle handle;
    gantry_status status; /* of getting ready */
    char problem[256];
};

struct tour {
    struct check_worker *worker;
    gantry_window_opts memory;
    struct introduction self;
    gantry_snapshot *topology; /* or NULL */
};

/* The circle method: the last of an even number stays put. A rank that sits out gets itself. */
static uint32_t partner_in(uint32_t round, uint32_t rank, uint32_t ranks)
{
    uint32_t circle = check_round_count(ranks);

    if (rank == circle)
        return round;
    if (rank == round)
        return circle < ranks ? circle : rank;
    return (2 * round + circle - rank) % circle;
}

static void describe_places(const struct tour *tour, const struct introduction both[2],
                            struct check_pair *out)
{
    gantry_pair pair = { .size = sizeof(pair) };
    const gantry_item *first, *second;

    out->knows_hosts = true;
    out->same_host = strcmp(both[0].host, both[1].host) == 0;
    out->knows_gpus = both[0].gpu[0] != '\0';
    out->same_gpu = out->knows_gpus && strcmp(both[0].gpu, both[1].gpu) == 0;
    out->knows_nvlinks = tour->topology &&
                         gantry_snapshot_find(tour->topology, both[0].gpu, &first) == GANTRY_OK &&
                         gantry_snapshot_find(tour->topology, both[1].gpu, &second) == GANTRY_OK &&
                         gantry_gpu_pair(first, second, &pair) == GANTRY_OK && pair.nvlinks >= 0;
    out->nvlinks = pair.nvlinks;
}

/* The engine moves data of each of these sizes in another way, and the bandwidth's goes in one
 * direction only. */
static gantry_status verify(struct bench_channel *channel, uint64_t wait_ms)
{
    static const size_t sizes[] = { 4099, (192 << 10) + 1, (3 << 20) + 5, CHECK_LARGE_BYTES };

    for (size_t i = 0; i < GANTRY_LENGTH(sizes); i++) {
        struct bench_task task = { BENCH_PINGPONG, sizes[i], .wait_ms = wait_ms };

        GANTRY_CHECK(bench_measure(channel, &task, NULL));
    }
    return GANTRY_OK;
}

static gantry_status measure(const struct tour *tour, gantry_team *team, struct check_pair *pair)
{
    uint64_t wait_ms = tour->worker->wait_ms;
    size_t burst = tour->memory.memory == GANTRY_MEMORY_HOST ? CHECK_LARGE_BYTES : GPU_BURST_BYTES;
    struct bench_task small = { BENCH_PINGPONG, CHECK_SMALL_BYTES, 0, ROUND_TRIP_MS, wait_ms };
    struct bench_task large = { BENCH_BANDWIDTH, CHECK_LARGE_BYTES, burst, BANDWIDTH_MS, wait_ms };
    struct bench_timing trip, stream;
    struct bench_team_channel own;

    GANTRY_CHECK(bench_team_channel_open(team, &tour->memory, bench_area_bytes(&large, 2), &own));
    GANTRY_CHECK(bench_measure(&own.channel, &small, &trip));
    GANTRY_CHECK(bench_measure(&own.channel, &large, &stream));
    GANTRY_CHECK(verify(&own.channel, wait_ms));
    if (own.channel.rank != 0)
        return GANTRY_OK;
    double speed = bench_bytes_per_second(&large, &stream);

    pair->is_mapped = gantry_window_is_mapped(own.windows[BENCH_TARGET], 1);
    pair->trip_us = (struct check_figure){ trip.median_us, trip.best_us };
    pair->trip_p99_us = trip.p99_us;
    pair->bytes_per_second =
        (struct check_figure){ speed, speed * stream.median_us / stream.best_us };
    return GANTRY_OK;
}

const char *check_renumber(const char *text, const uint32_t ranks[2], char *out, size_t size)
{
    static const char *const leads[] = { "rank ", "ranks ", "ranks 0 and ", "ranks 1 and " };

    out[0] = '\0';
    for (size_t at = 0; text[at]; at++) {
        bool is_rank = false;

        for (size_t i = 0; i < GANTRY_LENGTH(leads); i++)
            is_rank |= at >= strlen(leads[i]) &&
                       strncmp(text + at - strlen(leads[i]), leads[i], strlen(leads[i])) == 0;
        if (is_rank && (text[at] == '0' || text[at] == '1') &&
            !isdigit((unsigned char)text[at + 1]))
            gantry_text_append(out, size, "%u", ranks[text[at] - '0']);
        else
            gantry_text_append(out, size, "%c", text[at]);
    }
    return out;
}

struct visit {
    struct check_pair pair;
    gantry_listener *listener;
    gantry_team_handle handles[2];
    gantry_team *team;
    char error[2048], reason[1024];
};

static gantry_status introduce(const struct tour *tour, struct visit *visit,
                               gantry_deadline deadline)
{
    struct introduction self = tour->self, both[2];
    struct check_pair *pair = &visit->pair;

    if (self.status == GANTRY_OK &&
        (self.status = gantry_listener_open(&self.handle, &visit->listener)) != GANTRY_OK)
        snprintf(self.problem, sizeof(self.problem), "%s", gantry_last_error());
    GANTRY_CHECK(gantry_job_allgather(tour->worker->job, pair->ranks, 2, "introduction", &self,
                                      sizeof(self), deadline, both));
    for (int i = 0; i < 2; i++) {
        if (both[i].status != GANTRY_OK)
            return gantry_fail(both[i].status, "rank %u: %s", pair->ranks[i], both[i].problem);
        visit->handles[i] = both[i].handle;
    }
    describe_places(tour, both, pair);
    return GANTRY_OK;
}

static gantry_status connect_and_measure(const struct tour *tour, struct visit *visit)
{
    const gantry_job_info *info = &tour->worker->info;
    gantry_team_opts opts = { sizeof(opts), (uint32_t)tour->worker->wait_ms };

    GANTRY_CHECK(gantry_team_connect(visit->listener, visit->handles, 2,
                                     info->rank == visit->pair.ranks[1], &opts, &visit->team));
    /* Not if there are further teams to come, whose threads would inherit the one core. */
    if (info->world_size == 2 && tour->memory.memory == GANTRY_MEMORY_HOST)
        bench_bind_to_core(info);
    return measure(tour, visit->team, &visit->pair);
}

/* After the traffic, since a link may have fallen back to another transport on the way. */
static void describe_link(struct visit *visit)
{
    gantry_peer_info peer = { .size = sizeof(peer) };

    if (!visit->team || gantry_team_describe_peer(visit->team, 1 - gantry_team_rank(visit->team),
                                                  &peer) != GANTRY_OK)
        return;
    visit->pair.link = peer.link;
    visit->pair.transport = peer.transport;
    visit->pair.reason =
        check_renumber(peer.reason, visit->pair.ranks, visit->reason, sizeof(visit->reason));
}

static void visit_partner(const struct tour *tour, uint32_t partner, gantry_deadline deadline)
{
    uint32_t rank = tour->worker->info.rank;
    struct visit visit = { { { GANTRY_MIN(rank, partner), GANTRY_MAX(rank, partner) } } };
    struct check_pair *pair = &visit.pair;

    check_doing(tour->worker, "exchanging data with rank %u", partner);
    if ((pair->status = introduce(tour, &visit, deadline)) != GANTRY_OK)
        pair->error = gantry_last_error();
    else if ((pair->status = connect_and_measure(tour, &visit)) != GANTRY_OK)
        pair->error =
            check_renumber(gantry_last_error(), pair->ranks, visit.error, sizeof(visit.error));
    describe_link(&visit);
    check_log_write(tour->worker->out, (struct check_message){ CHECK_PAIR, .pair = *pair });
    gantry_team_close(visit.team);
    gantry_listener_close(visit.listener);
}

/* A pair that fails costs its members one timeout or two, and makes their next partners wait. So
 * the deadline for the rendezvous grows by more than that with each round. */
static void make_tour(struct tour *tour)
{
    const gantry_job_info *info = &tour->worker->info;
    gantry_deadline deadline = gantry_deadline_after_ms(0);

    gethostname(tour->self.host, sizeof(tour->self.host) - 1);
    for (uint32_t round = 0; round < check_round_count(info->world_size); round++) {
        uint32_t partner = partner_in(round, info->rank, info->world_size);

        deadline.ns += tour->worker->wait_ms * (round == 0 ? 1 : 2) * GANTRY_NS_PER_MS;
        if (partner != info->rank)
            visit_partner(tour, partner, deadline);
    }
}

static void run_on_host(struct check_worker *worker)
{
    make_tour(
        &(struct tour){ worker, GANTRY_SIZED(gantry_window_opts, .memory = GANTRY_MEMORY_HOST) });
}

static void run_on_gpu(struct check_worker *worker)
{
    static const gantry_field field = GANTRY_FIELD_NVLINK_COUNT;
    struct tour tour = { worker, GANTRY_SIZED(gantry_window_opts, .memory = GANTRY_MEMORY_CUDA) };
    gantry_cuda_device_info device = { .size = sizeof(device) };

    check_doing(worker, "starting CUDA");
    /* Holding the context saves making it again for each pair. */
    if ((tour.self.status = check_gpu_choose(worker, &tour.memory.device, &device)) != GANTRY_OK ||
        (tour.self.status = check_gpu_use(tour.memory.device)) != GANTRY_OK)
        snprintf(tour.self.problem, sizeof(tour.self.problem), "%s", gantry_last_error());
    memcpy(tour.self.gpu, device.uuid, sizeof(tour.self.gpu));
    /* Only to tell which pairs can be compared. */
    if (worker->info.world_size > 2)
        gantry_snapshot_take(
            NULL, &GANTRY_SIZED(gantry_snapshot_opts, .fields = &field, .field_count = 1),
            &tour.topology);
    make_tour(&tour);
    gantry_snapshot_free(tour.topology);
}

const struct check_step check_host_transport = {
    .name = "transport.host",
    .heading = "Put and signal",
    .timeout_ms = 30000,
    .is_collective = true,
    .is_pairwise = true,
    .run = run_on_host,
    .conclude = check_matrix_conclude,
    .advice = "Run GANTRY_LOG=debug gantry check -v --only transport.host to see where it stops",
};

const struct check_step check_gpu_transport = {
    .name = "transport.gpu",
    .heading = "Put and signal",
    .timeout_ms = 30000,
    .needs_gpu = true,
    .is_collective = true,
    .is_pairwise = true,
    .run = run_on_gpu,
    .conclude = check_matrix_conclude,
    .advice = "Look for an Xid in dmesg; GANTRY_MAP_PEERS=no avoids peer-to-peer copies",
};
