/* What is particular to the network links. tests/rma runs over it too, for the contract. */
#include "rma/link/suites.h"

#include "rma/core/engine.h"
#include "rma/core/team.h"
#include "rma/core/window.h"
#include "rma/link/net/link.h"
#include "util/clock.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void only_rank_1_wants_the_network(uint32_t rank)
{
    setenv("GANTRY_LINK", rank == 1 ? link_name : "auto", 1);
}

static void mixed_team(struct rank *me)
{
    for (uint32_t rank = 0; rank < me->size; rank++) {
        gantry_peer_info info = describe(me, rank);
        bool is_network = (rank == 1) != (me->rank == 1);

        assert_string_equal(info.link, is_network ? link_name : "shm");
        assert_string_equal(info.transport, is_network ? "tcp/lo" : "memfd");
        if (is_network)
            assert_contains(info.reason, " on rank 1");
    }
    exchange_all(me, HOST_ALLOCATED, 100 * KIB);
}

static void the_link_is_chosen_for_each_peer(void **state)
{
    RUN(3, mixed_team, .prepare = only_rank_1_wants_the_network);
}

static void contrary_settings_fail_on_both_ranks(void)
{
    gantry_team_handle handles[2] = { 0 };
    gantry_listener *listener = NULL;
    gantry_team *team;
    int line[2];

    assert_int_equal(pipe(line), 0);
    pid_t caller = test_fork();

    if (caller == 0) {
        assert_int_equal(read(line[0], handles, sizeof(handles)), sizeof(handles));
    } else {
        setenv("GANTRY_LINK", "shm", 1);
        assert_ok(gantry_listener_open(&handles[0], &listener));
        assert_int_equal(write(line[1], handles, sizeof(handles)), sizeof(handles));
    }
    assert_fails(gantry_team_connect(listener, handles, 2, caller == 0, NULL, &team),
                 GANTRY_ERR_INVALID_ARGUMENT, "GANTRY_LINK is shm on rank 0");
    assert_contains(gantry_last_error(), link_name);
    gantry_listener_close(listener);
    if (caller != 0)
        test_join(caller);
}

static void an_absent_interface_is_named(void)
{
    expect_refusal("GANTRY_IFNAME", "absent", GANTRY_ERR_NOT_FOUND, "is \"absent\"");
}

/* Either side of where a payload is packed, given to an I/O thread, cut, and
 * staged in long fragments. */
static void every_size(struct rank *me)
{
    static const size_t edges[] = { 16 * KIB, 32 * KIB, 256 * KIB, 8 * MIB };

    for (size_t i = 0; i < GANTRY_LENGTH(edges); i++) {
        exchange_all(me, *(const enum flavour *)me->argument, edges[i]);
        exchange_all(me, *(const enum flavour *)me->argument, edges[i] + 1);
    }
}

static void payloads_of_every_form_arrive(void **state)
{
    RUN(2, every_size, &(enum flavour){ HOST_HEAP });
    RUN(2, every_size, &(enum flavour){ GPU_PLAIN }, .uses_gpu = true);
}

static void many_puts(struct rank *me, enum flavour flavour, size_t count)
{
    struct region source = region_open(me, flavour, MIB), target = region_open(me, flavour, MIB);
    size_t offset = 0;

    region_fill(&source, 0, MIB, 7);
    for (size_t i = 0; i < count; i++) {
        size_t bytes = i == count - 1 ? MIB - offset : 1 + i * i * 7 % 2500;

        assert_ok(gantry_rma_put(me->context, 1 - me->rank, at(&target, offset),
                                 at(&source, offset), bytes, NULL));
        offset += bytes;
    }
    assert_ok(gantry_context_wait(me->context, SOON));
    barrier(me);
    region_expect(&target, 0, MIB, 7);
    region_close(&source);
    region_close(&target);
}

static void count_far(struct rank *me)
{
    const uint64_t count = UINT16_MAX + 1000;
    struct region region = region_open(me, HOST_HEAP, 8);
    gantry_signal signal = add_to(&region, 0, 1);

    for (uint64_t i = 0; i < count; i++)
        assert_ok(gantry_rma_signal(me->context, 1 - me->rank, &signal, NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    barrier(me);
    assert_int_equal(region_word(&region, 0), count);
    region_close(&region);
}

static void message_numbers_wrap(void **state)
{
    RUN(2, count_far);
}

/* Rank 1 acknowledges nothing meanwhile, so only its length can end a packet that keeps growing. */
static void fill_the_window(struct rank *me)
{
    struct region region = region_open(me, HOST_HEAP, 8);
    gantry_signal signal = add_to(&region, 0, 1);

    if (me->rank == 1) {
        gantry_rma_engine_lock(me->team->engine);
        reach_stage(me, 1);
        await_stage(me, 2);
        gantry_rma_engine_unlock(me->team->engine);
        assert_ok(gantry_signal_wait(at(&region, 0), RMA_MESSAGES_IN_FLIGHT, 0, SOON, NULL));
    } else {
        const struct rma_net_sender *sender = &link_to(me, 1)->sender;

        await_stage(me, 1);
        for (int i = 0; i < RMA_MESSAGES_IN_FLIGHT; i++) {
            assert_ok(gantry_rma_signal(me->context, 1, &signal, NULL));
            gantry_rma_engine_lock(me->team->engine);
            uint64_t unsent = sender->packet ? sender->numbered - sender->packet_first : 0;

            gantry_rma_engine_unlock(me->team->engine);
            assert_in_range(unsent, 0, RMA_MESSAGES_IN_FLIGHT / 3);
        }
        reach_stage(me, 2);
    }
    barrier(me);
    region_close(&region);
}

static void a_burst_leaves_before_it_ends(void **state)
{
    RUN(2, fill_the_window);
}

/* Has our link say what the engine never would: a put to `offset`, with a signal. */
static void send_raw_put(struct rank *me, const struct region *region, uint64_t offset,
                         size_t bytes)
{
    static const char ones[100 * KIB] = { 1 };
    struct rma_peer *peer = &me->team->peers[1];
    struct rma_message put = { RMA_MESSAGE_PUT,
                               .window = region->window->id,
                               .signal_window = region->window->id,
                               .bytes = bytes,
                               .offset = offset,
                               .signal_value = 1 };

    gantry_rma_engine_lock(me->team->engine);
    put.acknowledged = (uint16_t)peer->in->reported;
    assert_true(peer->link.ops->send(&peer->link, &put, ones));
    gantry_rma_net_push(peer->link.state);
    gantry_rma_engine_unlock(me->team->engine);
}

static void put_past_the_end(struct rank *me)
{
    size_t bytes = *(const size_t *)me->argument;
    struct rank other = another_team(me);
    struct region region = region_open(&other, HOST_HEAP, MIB);

    if (me->rank == 0) {
        send_raw_put(&other, &region, MIB - bytes + 1, bytes);
        assert_fails(gantry_signal_wait(at(&region, 0), 1, 1, SOON, NULL), GANTRY_ERR_PEER_LOST,
                     "rank 1");
    } else {
        /* libfabric itself refuses the write, and closes the connection. */
        bool is_written = bytes > 8 && !is_over_ucx();

        assert_fails(gantry_signal_wait(at(&region, 0), 1, 0, SOON, NULL),
                     is_written ? GANTRY_ERR_PEER_LOST : GANTRY_ERR_CORRUPT,
                     is_written ? "its connection broke" : "a put outside its window");
        region_expect(&region, 0, MIB, 0);
    }
    region_close(&region);
    gantry_team_close(other.team);
    exchange_all(me, HOST_HEAP, 70 * KIB);
}

static void the_target_checks_ranges_and_other_teams_go_on(void **state)
{
    RUN(2, put_past_the_end, &(size_t){ 8 });
    RUN(2, put_past_the_end, &(size_t){ 100 * KIB });
}

static void *die_after_an_offer(void *rank)
{
    const struct rank *me = rank;
    const struct rma_net_domain *domain = link_to(me, 0)->domain;

    for (bool is_due = false; !is_due; gantry_sleep_ns(20 * GANTRY_NS_PER_US)) {
        gantry_rma_engine_lock(domain->engine);
        is_due = domain->links_made >= me->size - 1 + *(const uint32_t *)me->argument;
        gantry_rma_engine_unlock(domain->engine);
    }
    raise(SIGKILL);
    return NULL;
}

/* The first team keeps the workers open, so that they see whatever comes late for the second. */
static void connect_while_rank_2_dies(struct rank *me)
{
    gantry_team_handle mine, all[4];
    gantry_listener *listener;
    gantry_team *team = NULL;
    pthread_t thread;

    assert_ok(gantry_listener_open(&mine, &listener));
    assert_ok(gantry_team_allgather(me->team, &mine, sizeof(mine), SOON, all));
    if (me->rank == 2)
        assert_int_equal(pthread_create(&thread, NULL, die_after_an_offer, me), 0);
    gantry_status st = gantry_team_connect(listener, all, 4, me->rank, NULL, &team);

    if (me->rank == 2)
        pthread_join(thread, NULL);
    if (st != GANTRY_OK)
        assert_null(strstr(gantry_last_error(), "firewall"));
    assert_true(st == GANTRY_OK || st == GANTRY_ERR_PEER_LOST);
    gantry_team_close(team);
    gantry_listener_close(listener);
}

static void a_death_while_connecting_is_not_blamed_on_a_firewall(void **state)
{
    if (is_over_ucx())
        skip(); /* a build with assertions may abort */
    for (uint32_t offers = 1; offers <= 3; offers++)
        RUN(4, connect_while_rank_2_dies, &offers, .killed = 1 << 2);
}

static void an_absent_library_is_named(void)
{
    expect_refusal(is_over_ucx() ? "GANTRY_UCX_LIBRARY" : "GANTRY_OFI_LIBRARY",
                   "/absent/library.so", GANTRY_ERR_NO_LIBRARY,
                   is_over_ucx() ? "needs UCX" : "needs libfabric");
}

static void too_many_threads_are_refused(void)
{
    expect_refusal(is_over_ucx() ? "GANTRY_UCX_THREADS" : "GANTRY_OFI_THREADS", "9",
                   GANTRY_ERR_INVALID_ARGUMENT, "from 0 to 8");
}

static void lower_the_limit(rlim_t count)
{
    struct rlimit limit;

    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = count;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static void connect_within_the_limit(struct rank *me)
{
    gantry_team_handle mine, all[3];
    gantry_listener *listener;
    gantry_team *team;
    int lowest_free = dup(0);

    close(lowest_free);
    assert_ok(gantry_listener_open(&mine, &listener));
    assert_ok(gantry_team_allgather(me->team, &mine, sizeof(mine), SOON, all));
    gantry_team_close(me->team);
    me->team = NULL;
    lower_the_limit((rlim_t)lowest_free);
    assert_fails(gantry_team_connect(listener, all, 3, me->rank, NULL, &team), GANTRY_ERR_SYSTEM,
                 "`ulimit -n`");

    const char *number = strstr(gantry_last_error(), "needs up to ");

    assert_non_null(number);
    /* Another rank's message may have come first, and that rank has a descriptor more or less. */
    lower_the_limit(strtoul(number + strlen("needs up to "), NULL, 10) + 2);
    assert_ok(gantry_team_connect(listener, all, 3, me->rank, NULL, &me->team));
    gantry_listener_close(listener);
    assert_ok(gantry_context_open(me->team, &me->context));
    exchange_all(me, HOST_HEAP, MIB);
}

static void too_few_descriptors_are_refused_with_a_number_that_suffices(void **state)
{
    RUN(3, connect_within_the_limit);
}

/* As when very many links share the rings. */
static void shrink_the_ring(struct rank *me)
{
    struct region first = region_open(me, GPU_PLAIN, 8); /* after which the ring is not replaced */

    for (uint32_t bytes = 4 * KIB;; bytes = 0) {
        barrier(me);
        gantry_rma_engine_lock(me->team->engine);
        link_to(me, 1 - me->rank)->sender.ring.bytes = bytes;
        gantry_rma_engine_unlock(me->team->engine);
        many_puts(me, GPU_PLAIN, 300);
        if (bytes == 0)
            break;
    }
    exchange_all(me, GPU_PLAIN, 3 * MIB);
    region_close(&first);
}

static void a_small_ring_or_none_will_do(void **state)
{
    RUN(2, shrink_the_ring, .uses_gpu = true);
}

static void use_a_wrong_secret(struct rank *me)
{
    struct region region = region_open(me, HOST_HEAP, 16);
    struct rma_net_link *link = link_to(me, 1 - me->rank);

    if (me->rank == 0) {
        const struct rma_message put = { RMA_MESSAGE_PUT, .window = region.window->id, .bytes = 8 };

        gantry_rma_engine_lock(me->team->engine);
        link->sender.key.secret[RMA_SECRET_BYTES - 1] ^= 1;
        assert_true(link->base->ops->send(link->base, &put, "12345678"));
        link->base->ops->flush(link->base);
        assert_null(link->sender.packet);
        link->sender.key.secret[RMA_SECRET_BYTES - 1] ^= 1;
        link->sender.numbered--;
        gantry_rma_engine_unlock(me->team->engine);
    }
    barrier(me);
    exchange_all(me, HOST_HEAP, 8); /* follows it on the same connection */
    region_expect(&region, 0, 16, 0);
    region_close(&region);
}

static void a_packet_without_the_secret_is_ignored(void **state)
{
    RUN(2, use_a_wrong_secret);
}

/* Rank 1 has closed its part, which is the application's memory again. Rank 0 still has the key. */
static void put_to_a_closed_window(struct rank *me)
{
    static char memory[MIB];
    struct region region = { .base = memory }, word = region_open(me, HOST_HEAP, 8);

    assert_ok(gantry_window_register(me->team, memory, MIB, NULL, &region.window));
    if (me->rank == 1) {
        gantry_window_close(region.window);
        reach_stage(me, 1);
    } else {
        await_stage(me, 1);
        send_raw_put(me, &region, 8, *(const size_t *)me->argument);
    }
    assert_true(gantry_signal_wait(at(&word, 0), 1, 1 - me->rank, SOON, NULL) !=
                GANTRY_ERR_TIMEOUT);
    region_expect(&region, 0, MIB, 0);
    region_close(&word);
}

static void a_closed_window_is_not_written(void **state)
{
    RUN(2, put_to_a_closed_window, &(size_t){ 8 });
    RUN(2, put_to_a_closed_window, &(size_t){ 100 * KIB });
}

int run_link_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_link_is_chosen_for_each_peer),
        isolated_test(contrary_settings_fail_on_both_ranks),
        isolated_test(an_absent_library_is_named),
        isolated_test(an_absent_interface_is_named),
        isolated_test(too_many_threads_are_refused),
        cmocka_unit_test(too_few_descriptors_are_refused_with_a_number_that_suffices),
        cmocka_unit_test(a_death_while_connecting_is_not_blamed_on_a_firewall),
        cmocka_unit_test(payloads_of_every_form_arrive),
        cmocka_unit_test(a_small_ring_or_none_will_do),
        cmocka_unit_test(message_numbers_wrap),
        cmocka_unit_test(a_burst_leaves_before_it_ends),
        cmocka_unit_test(the_target_checks_ranges_and_other_teams_go_on),
        cmocka_unit_test(a_packet_without_the_secret_is_ignored),
        cmocka_unit_test(a_closed_window_is_not_written),
    };

    return cmocka_run_group_tests_name("link", tests, NULL, NULL);
}
