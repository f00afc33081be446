/* Groups other than a pair of processes. */
#include "tools/conform/cases/common.h"

static void play_at_distances(struct conform_team *team, uint32_t stride)
{
    size_t bytes = 8 * KIB;
    struct conform_op op = { .bytes = bytes, .is_add = true };
    struct conform_window *signals = conform_signals(team, team->ranks);

    op.source = conform_data(team, "source", team->ranks * bytes);
    op.target = conform_data(team, "target", team->ranks * bytes * 2);
    for (uint32_t distance = 0; distance < team->ranks; distance += stride) {
        op.context = (int)(distance % (uint32_t)team->contexts);
        op.source_offset = distance * bytes;
        op.word = distance;
        op.value = distance + 1;
        for (size_t half = 0; half < (team->fixture.session.api->has_get ? 2 : 1); half++) {
            op.is_get = half;
            op.signals = op.is_get ? NULL : signals;
            op.target_offset = (2 * distance + half) * bytes;
            conform_play_around(team, op, distance);
        }
    }
}

static void all_to_all(CONFORM_CASE)
{
    play_at_distances(team, 1);
}

static void stride(CONFORM_CASE)
{
    /* NCCL's stride is the number of ranks on a host, which divides the number in all. */
    for (team->rank_stride = 2; team->ranks % (uint32_t)team->rank_stride; team->rank_stride++)
        continue;
    conform_team_open(team);
    play_at_distances(team, (uint32_t)team->rank_stride);
}

static void peer_list(CONFORM_CASE)
{
    int other = (int)(conform_last(team) - team->rank);

    /* The first and the last rank list each other. Any between them list nobody. */
    team->peers = &other;
    team->peer_count = team->rank == 0 || other == 0;
    conform_team_open(team);
    team->peers = NULL;
    struct conform_op op = conform_simple_op(team);

    op.peer = conform_last(team);
    conform_play(team, &op);
    op.origin = op.peer;
    op.peer = 0;
    conform_play(team, &op);
}

struct local_rank {
    struct conform_team team;
    plugin_handle *handles;
    struct conform_op op;
    struct conform_thread thread;
};

static void open_local_rank(void *argument)
{
    struct local_rank *local = argument;

    conform_require(gantry_plugin_memory_select(&conform_self.memory));
    conform_team_join(&local->team, local->handles);
    conform_team_open(&local->team);
    local->op = conform_simple_op(&local->team);
}

static void one_process(CONFORM_CASE)
{
    struct local_rank pair[2];
    plugin_handle handles[2];

    conform_team_finalize(team);
    if (team->rank != 0)
        return;
    for (uint32_t i = 0; i < 2; i++) {
        pair[i] = (struct local_rank){ conform_team_plan(1), handles };
        pair[i].team.rank = i;
        pair[i].team.ranks = 2;
        pair[i].team.quirks.is_in_one_process = true;
        conform_team_init(&pair[i].team);
        conform_team_listen(&pair[i].team, handles[i]);
    }
    for (size_t i = 0; i < 2; i++)
        conform_thread_start(&pair[i].thread, open_local_rank, &pair[i]);
    for (size_t i = 0; i < 2; i++)
        conform_thread_join(&pair[i].thread, NULL, NULL);
    for (size_t i = 0; i < 2; i++) {
        pair[i].team.also_polled = &pair[1 - i].team;
        conform_play_around(&pair[i].team, pair[i].op, 1);
    }
    for (size_t i = 0; i < 2; i++)
        conform_await(&pair[i].team);
    for (size_t i = 0; i < 2; i++)
        conform_team_close(&pair[i].team);
}

const struct conform_rule conform_ranks_rules[] = {
    { "ranks/all-to-all", "each of three or more ranks reaches every other", all_to_all,
      .contexts = 2, .min_ranks = 3 },
    { "ranks/stride", "a GIN context with a rank stride reaches the ranks of its rail", stride,
      .opens_itself = true, .oldest = 14, .min_ranks = 2 },
    { "ranks/peer-list", "a GIN context reaches the peers that it lists, which may be none",
      peer_list, .opens_itself = true, .oldest = 17, .min_ranks = 2 },
    { "ranks/one-process", "two ranks may share a process, and be closed in turn by one thread",
      one_process, .opens_itself = true },
    { NULL },
};
