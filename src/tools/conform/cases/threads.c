/* NCCL makes its data calls on threads of their own, which have no GPU selected, and takes no lock
 * against them. */
#include "tools/conform/cases/common.h"

#include <stdlib.h>

#define PROXY_WINDOW 16

/* Stands in for one of NCCL's progress threads: it sends the same put until it is stopped. */
struct proxy {
    struct conform_team *team;
    struct conform_op op;
    struct conform_thread thread;
    _Atomic uint64_t posted;
    atomic_bool is_stopping;
};

static void run_proxy(void *argument)
{
    struct proxy *proxy = argument;
    struct conform_team *team = proxy->team;
    struct conform_wait idle = conform_wait_start(CONFORM_OWN);

    /* It never waits for a request: peers' proxies may have been stopped already. */
    while (!atomic_load(&proxy->is_stopping)) {
        if (team->fixture.request_count < PROXY_WINDOW) {
            conform_post(team, &proxy->op);
            atomic_fetch_add(&proxy->posted, 1);
        }
        conform_poll(team);
        conform_pause(&idle);
    }
}

static void prepare_proxy(struct proxy *proxy, struct conform_team *team)
{
    *proxy = (struct proxy){ team, conform_simple_op(team) };
    proxy->op.origin = team->rank;
    proxy->op.peer = (team->rank + 1) % team->ranks;
}

static void await_posts(struct proxy *proxy, uint64_t count)
{
    struct conform_wait wait = conform_wait_start(CONFORM_REQUEST);

    for (uint64_t posted, before = 0; (posted = atomic_load(&proxy->posted)) < count;
         before = posted) {
        if (posted > before)
            wait = conform_wait_start(CONFORM_REQUEST);
        if (!conform_pause(&wait))
            conform_time_out(&wait, "the progress thread's requests are not done");
    }
}

/* Enters in the model what the proxy of the rank before this one has sent. */
static void expect_posts(struct proxy *proxy)
{
    struct conform_team *team = proxy->team;
    uint64_t mine = atomic_load(&proxy->posted), *all = conform_allocate(team->ranks, sizeof(*all));
    struct conform_op op = proxy->op;

    conform_gather(&mine, sizeof(mine), all, conform_poll, team);
    op.origin = (team->rank + team->ranks - 1) % team->ranks;
    op.is_add = true;
    op.value = all[op.origin];
    conform_expect(&op);
    free(all);
}

static void finish_proxies(struct proxy *proxies, size_t count)
{
    for (size_t i = 0; i < count; i++)
        await_posts(&proxies[i], conform_rounds(2000, 200));
    conform_gather(NULL, 0, NULL, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        atomic_store(&proxies[i].is_stopping, true);
    for (size_t i = 0; i < count; i++)
        conform_thread_join(&proxies[i].thread, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        proxies[i].team->also_polled = proxies[(i + 1) % count].team;
    for (size_t i = 0; i < count; i++)
        expect_posts(&proxies[i]);
    for (size_t i = 0; i < count; i++)
        conform_settle(proxies[i].team);
    for (size_t i = 0; i < count; i++)
        proxies[i].team->also_polled = NULL;
}

static void progress_thread(CONFORM_CASE)
{
    struct proxy proxy;

    prepare_proxy(&proxy, team);
    conform_thread_start(&proxy.thread, run_proxy, &proxy);
    finish_proxies(&proxy, 1);
}

static void setup_during_traffic(CONFORM_CASE)
{
    struct proxy proxy;

    prepare_proxy(&proxy, team);
    conform_thread_start(&proxy.thread, run_proxy, &proxy);
    await_posts(&proxy, 1);
    for (size_t round = 0; round < conform_rounds(24, 6); round++) {
        struct conform_window *window =
            conform_window_prepare(team, &(struct conform_window_spec){ "passing", 64 * KIB });
        void *gin_ctx = conform_team_create_context(team);

        conform_window_register(window);
        conform_team_expect_no_error(team);
        conform_gather(NULL, 0, NULL, NULL, NULL);
        conform_team_destroy_context(team, gin_ctx);
        conform_window_close(window);
    }
    finish_proxies(&proxy, 1);
}

static void two_instances(CONFORM_CASE)
{
    struct conform_team second = conform_team_plan(1);
    struct proxy proxies[2];

    second.windows_made = 8; /* for patterns of its own */
    conform_team_open(&second);
    prepare_proxy(&proxies[0], team);
    prepare_proxy(&proxies[1], &second);
    for (size_t i = 0; i < 2; i++)
        conform_thread_start(&proxies[i].thread, run_proxy, &proxies[i]);
    finish_proxies(proxies, 2);
    conform_team_close(&second);
    conform_barrier(team);
    conform_exchange(team, proxies[0].op);
}

const struct conform_rule conform_thread_rules[] = {
    { "threads/progress-thread", "data calls may come from another thread, with no GPU selected",
      progress_thread },
    { "threads/setup-during-traffic",
      "windows and GIN contexts may come and go while another thread makes data calls",
      setup_during_traffic },
    { "threads/two-instances", "two instances with one hash run at once, and end apart",
      two_instances },
    { NULL },
};
