/* Each rank greets the next. Run it with: gantry run -n 3 -- example_ring */
#include <gantry/gantry.h>

int main(void)
{
    gantry_team *team;
    gantry_window *inbox;
    gantry_context *context;
    char greeting[56];

    GANTRY_REQUIRE(gantry_job_connect_team(NULL, NULL, GANTRY_ALL_RANKS, "ring", NULL, &team));
    GANTRY_REQUIRE(gantry_window_allocate(team, 8 + sizeof(greeting), NULL, &inbox));
    GANTRY_REQUIRE(gantry_context_open(team, &context));

    uint32_t me = gantry_team_rank(team), next = (me + 1) % gantry_team_size(team);
    gantry_signal arrived = { { inbox, 0 }, GANTRY_SIGNAL_INCREMENT };
    int length = snprintf(greeting, sizeof(greeting), "hello from rank %u", me);

    GANTRY_REQUIRE(gantry_rma_put_signal(context, next, (gantry_place){ inbox, 8 },
                                         gantry_place_of(greeting), (size_t)length + 1, &arrived,
                                         NULL));
    GANTRY_REQUIRE(gantry_signal_wait(arrived.word, 1, GANTRY_ANY_RANK,
                                      gantry_deadline_after_ms(30000), NULL));
    printf("rank %u got: %s\n", me, (const char *)gantry_window_base(inbox) + 8);

    gantry_team_close(team);
    return 0;
}
