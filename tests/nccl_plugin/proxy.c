/* Which of a process's proxy threads makes the engine's rounds. proxy.c is linked alone, so that
 * rounds can be counted. */
#include "nccl_plugin/proxy.h"

#include "nccl_plugin/properties.h"
#include "support/harness.h"

#define TURNS 100
#define IDLE_LAPS_PER_TURN 100

static struct gin_comm comm;
static struct gin_context busy = { &comm }, idle = { &comm };
static pthread_barrier_t barrier;
static _Thread_local unsigned rounds;
static bool is_lap_endless;

void gantry_team_progress(gantry_team *team)
{
    rounds++;
}

unsigned gin_queue_depth(void)
{
    return 1;
}

static void *run_busy_proxy(void *unused)
{
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn == 0 || is_lap_endless)
            gin_proxy_note_post(&busy);
        if (turn == 0 || !is_lap_endless)
            gin_progress(&busy);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void make_idle_laps(int count)
{
    while (count--)
        gin_progress(&idle);
}

static void expect_to_stand_back_until_the_other_stops(void)
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, run_busy_proxy, NULL), 0);
    for (int turn = 0; turn < TURNS; turn++) {
        pthread_barrier_wait(&barrier);
        make_idle_laps(IDLE_LAPS_PER_TURN);
        pthread_barrier_wait(&barrier);
    }
    pthread_join(thread, NULL);
    assert_int_equal(rounds, 0);
    make_idle_laps(TURNS * IDLE_LAPS_PER_TURN);
    assert_true(rounds > TURNS * IDLE_LAPS_PER_TURN / 2);
}

static void an_idle_proxy_leaves_the_engine_to_the_one_that_posted_last(void)
{
    expect_to_stand_back_until_the_other_stops();
}

static void an_idle_proxy_stands_back_throughout_a_long_lap_of_posts(void)
{
    is_lap_endless = true;
    expect_to_stand_back_until_the_other_stops();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(an_idle_proxy_leaves_the_engine_to_the_one_that_posted_last),
        isolated_test(an_idle_proxy_stands_back_throughout_a_long_lap_of_posts),
    };

    return cmocka_run_group_tests_name("proxy", tests, NULL, NULL);
}
