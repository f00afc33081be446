/* Five ranks on the four hosts that hosts.sh makes: ranks 0 and 4 share the first. */
#include "rma/link/suites.h"

#include "rma/boot/listener.h"
#include "rma/core/team.h"
#include "util/clock.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define HOSTS 4
#define RANKS 5
#define VICTIM 3
#define TIMEOUT_MS 4000
#define SLACK_MS 3000 /* for a loaded machine */

static void move_to_host(uint32_t rank)
{
    test_enter_host(rank % HOSTS);
}

/* Gives the host a firewall of one rule, for what arrives. */
static void filter(uint32_t rank, const char *rule)
{
    char command[256];

    snprintf(command, sizeof(command),
             "ip netns exec host%u nft 'flush ruleset; add table inet t; add chain inet t c "
             "{ type filter hook input priority 0; }; add rule inet t c %s'",
             rank % HOSTS, rule);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

static int heal(void **state)
{
    for (uint32_t host = 0; host < HOSTS; host++)
        filter(host, "accept");
    return 0;
}

static void meet_everyone(struct rank *me)
{
    for (uint32_t rank = 0; rank < me->size; rank++) {
        gantry_peer_info info = describe(me, rank);
        bool is_neighbour = rank % HOSTS == me->rank % HOSTS;

        /* Every host has the same name. */
        assert_string_equal(info.host, describe(me, me->rank).host);
        assert_string_equal(info.link, is_neighbour ? "shm" : link_name);
        assert_string_equal(info.transport, is_neighbour ? "memfd" : "tcp/net0");
        if (!is_neighbour)
            assert_contains(info.reason, "another host");
    }
    exchange_all(me, HOST_ALLOCATED, 8);
    exchange_all(me, HOST_HEAP, 3 * MIB);
    exchange_all(me, GPU_ALLOCATED, MIB);
}

static void one_team_mixes_links(void **state)
{
    RUN(RANKS, meet_everyone, .prepare = move_to_host, .uses_gpu = true);
}

static void survivors_go_on(struct rank *me, const struct region *region)
{
    gantry_signal signal = add_to(region, 8, 1);

    assert_fails(gantry_team_status(me->team), GANTRY_ERR_PEER_LOST, "rank 3");
    for (uint32_t rank = 0; rank < me->size; rank++) {
        if (rank != VICTIM)
            assert_ok(gantry_rma_put_signal(me->context, rank, at(region, MIB), at(region, 2 * MIB),
                                            MIB, &signal, NULL));
    }
    assert_ok(gantry_context_wait(me->context, SOON));
    assert_fails(gantry_team_barrier(me->team, SOON), GANTRY_ERR_PEER_LOST, "rank 3");
    assert_int_equal(region_word(region, 8), me->size - 1);
}

enum fault {
    KILL,
    STOP,
    PARTITION
};

static void inject(struct rank *me, enum fault fault)
{
    if (fault == PARTITION)
        filter(VICTIM, "drop");
    else
        kill(atomic_load(&me->shared->pids[VICTIM]), fault == KILL ? SIGKILL : SIGSTOP);
}

/* Puts and gets until one fails. The victim's host can still send when it is cut off. */
static void work_until_lost(struct rank *me, const struct region *region, uint32_t peer)
{
    gantry_status st = GANTRY_OK;
    size_t bytes = me->rank == 1 ? 8 : 3 * MIB;

    while (st == GANTRY_OK) {
        gantry_request *put = NULL, *get = NULL;

        st = gantry_rma_put(me->context, peer, at(region, MIB), at(region, MIB), bytes, &put);
        if (st == GANTRY_OK)
            st = gantry_rma_get(me->context, peer, at(region, MIB), at(region, MIB), bytes, &get);
        if (put)
            st = gantry_request_wait(put, SOON);
        if (get)
            st = gantry_request_wait(get, SOON);
    }
    assert_int_equal(st, GANTRY_ERR_PEER_LOST);
}

/* Rank 0 injects the fault while ranks 1, 2 and 4 are busy with the victim, and it with rank 2. */
static void suffer(struct rank *me)
{
    enum fault fault = *(const enum fault *)me->argument;
    struct region region = region_open(me, HOST_HEAP, 4 * MIB);
    gantry_signal signal = add_to(&region, 0, 1);

    barrier(me);
    if (me->rank == 0) {
        gantry_sleep_ns(100 * GANTRY_NS_PER_MS);
        inject(me, fault);
        gantry_deadline deadline =
            gantry_deadline_after_ms(fault == KILL ? 5000 : TIMEOUT_MS + SLACK_MS);

        /* A stopped rank's host still answers, so it is lost only to ranks that await it. */
        if (fault == STOP) {
            gantry_sleep_ns(200 * GANTRY_NS_PER_MS);
            assert_ok(gantry_rma_signal(me->context, VICTIM, &signal, NULL));
        }
        assert_fails(gantry_signal_wait(signal.word, 1, VICTIM, deadline, NULL),
                     GANTRY_ERR_PEER_LOST, "rank 3");
        if (fault == STOP)
            assert_fails(gantry_context_wait(me->context, SOON), GANTRY_ERR_PEER_LOST, "rank 3");
    } else {
        work_until_lost(me, &region, me->rank == VICTIM ? 2 : VICTIM);
    }
    if (me->rank != VICTIM)
        survivors_go_on(me, &region);
    if (me->rank == 0 && fault == STOP)
        kill(atomic_load(&me->shared->pids[VICTIM]), SIGCONT);
    region_close(&region);
}

static void a_killed_rank_is_named(void **state)
{
    RUN(RANKS, suffer, &(enum fault){ KILL }, .prepare = move_to_host, .killed = 1 << VICTIM);
}

static void a_stopped_rank_is_lost_at_the_deadline(void **state)
{
    RUN(RANKS, suffer, &(enum fault){ STOP }, .prepare = move_to_host, .timeout_ms = TIMEOUT_MS);
}

static void a_partition_is_seen_by_busy_and_idle_ranks(void **state)
{
    RUN(RANKS, suffer, &(enum fault){ PARTITION }, .prepare = move_to_host,
        .timeout_ms = TIMEOUT_MS);
}

static void wait_out_a_partition(struct rank *me)
{
    barrier(me);
    if (me->rank == 0) {
        filter(VICTIM, "drop");
        reach_stage(me, 1);
        gantry_sleep_ns(me->team->timeout_ms / 3 * GANTRY_NS_PER_MS);
        filter(VICTIM, "accept");
    }
    await_stage(me, 1);
    exchange_all(me, HOST_HEAP, MIB);
    assert_ok(gantry_team_status(me->team));
}

static void an_outage_of_a_third_of_the_timeout_is_no_fault(void **state)
{
    RUN(RANKS, wait_out_a_partition, .prepare = move_to_host, .timeout_ms = 9000);
}

static void run_tc(const char *arguments)
{
    char command[128];

    snprintf(command, sizeof(command), "tc qdisc %s", arguments);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

/* At 3 Mbit/s the put takes twice the timeout. The full queue also drops a keep-alive now and then,
 * so the timeout has to leave room for several. */
static void put_slowly(struct rank *me)
{
    const size_t bytes = 15 * MIB / 4;
    struct region region = region_open(me, HOST_HEAP, 8 + bytes);
    gantry_signal signal = add_to(&region, 0, 1);

    if (me->rank == 0) {
        region_fill(&region, 8, bytes, 1);
        run_tc("add dev net0 root tbf rate 3mbit burst 16k latency 200ms");
        assert_ok(gantry_rma_put_signal(me->context, 1, at(&region, 8), at(&region, 8), bytes,
                                        &signal, NULL));
        assert_ok(gantry_context_wait(me->context, SOON));
        run_tc("delete dev net0 root");
    } else {
        assert_ok(gantry_signal_wait(signal.word, 1, 0, SOON, NULL));
        region_expect(&region, 8, bytes, 1);
    }
    barrier(me);
    region_close(&region);
}

static void a_slow_peer_is_not_a_silent_one(void **state)
{
    RUN(2, put_slowly, .prepare = move_to_host, .timeout_ms = 5000);
}

/* The put follows the connection at once, so the link has never been seen idle. */
static void put_while_data_is_dropped(struct rank *me)
{
    struct region region = region_open(me, HOST_HEAP, 8 + MIB);
    gantry_signal signal = add_to(&region, 0, 1);

    if (me->rank == 0) {
        assert_ok(gantry_rma_put_signal(me->context, 1, at(&region, 8), at(&region, 8), MIB,
                                        &signal, NULL));
        assert_int_equal(
            gantry_context_wait(me->context, gantry_deadline_after_ms(me->team->timeout_ms + 500)),
            GANTRY_ERR_TIMEOUT);
        filter(1, "accept");
        assert_ok(gantry_context_wait(me->context, SOON));
    } else {
        assert_ok(gantry_signal_wait(signal.word, 1, 0, SOON, NULL));
    }
    barrier(me);
    region_close(&region);
}

static void probes_keep_a_new_peer_whose_data_is_held_up(void **state)
{
    filter(1, "meta length gt 1400 drop");
    RUN(2, put_while_data_is_dropped, .prepare = move_to_host, .timeout_ms = 2000);
}

static int call_over_tcp(const gantry_team_handle *handle)
{
    struct rma_interfaces ours;
    struct rma_address address;
    int fd;

    memcpy(&address, handle, sizeof(address));
    assert_ok(gantry_rma_interfaces_find(&ours));
    assert_ok(gantry_rma_tcp_connect(address.tcp, &ours, SOON, &fd));
    return fd;
}

/* Forks rank 0 of 2 on the first host, and moves this process to the second. */
static pid_t start_server(gantry_team_handle *handles, gantry_status expected, uint32_t timeout_ms)
{
    gantry_listener *listener;
    gantry_team *team = NULL;
    int line[2];

    assert_int_equal(pipe(line), 0);
    pid_t server = test_fork();

    move_to_host(server != 0);
    if (server != 0) {
        assert_int_equal(read(line[0], handles, sizeof(*handles)), sizeof(*handles));
        return server;
    }
    assert_ok(gantry_listener_open(handles, &listener));
    assert_int_equal(write(line[1], handles, sizeof(*handles)), sizeof(*handles));
    gantry_status st = gantry_team_connect(
        listener, handles, 2, 0, &GANTRY_SIZED(gantry_team_opts, .timeout_ms = timeout_ms), &team);

    assert_true((st == GANTRY_OK) == (expected == GANTRY_OK));
    gantry_team_close(team);
    _exit(0);
}

static void strangers_on_the_port_harm_no_one(void)
{
    static const char junk[100] = "GET / HTTP/1.1\r\nHost: a stray client\r\n\r\n";
    gantry_team_handle handles[2] = { 0 }, forged[2] = { 0 };
    pid_t server = start_server(handles, GANTRY_OK, 0);
    gantry_team *team;

    for (size_t i = 0; i < 100; i++) {
        int fd = call_over_tcp(handles);

        assert_true(send(fd, junk, i % 3 ? 0 : i, MSG_NOSIGNAL) >= 0);
        if (i % 5 == 0)
            close(fd);
    }
    forged[0] = handles[0];
    forged[0].bytes[offsetof(struct rma_address, token)] ^= 1;
    assert_fails(gantry_team_connect(NULL, forged, 2, 1, NULL, &team), GANTRY_ERR_PEER_LOST,
                 "token");
    assert_ok(gantry_team_connect(NULL, handles, 2, 1, NULL, &team));
    gantry_team_close(team);
    test_join(server);
}

/* Without a rule, the first host lets only calls to our listener in. */
static void expect_failure_to_connect(const char *rule, const char *words)
{
    gantry_team_handle handles[2] = { 0 };
    pid_t server = start_server(handles, GANTRY_ERR_TIMEOUT, TIMEOUT_MS);
    struct rma_address address;
    gantry_team *team;
    char all_but_ours[64];

    memcpy(&address, handles, sizeof(address));
    snprintf(all_but_ours, sizeof(all_but_ours), "tcp dport != %u drop",
             ntohs(address.tcp[0].port));
    if (rule || address.tcp[0].version)
        filter(0, rule ? rule : all_but_ours);
    assert_true(gantry_team_connect(NULL, handles, 2, 1,
                                    &GANTRY_SIZED(gantry_team_opts, .timeout_ms = TIMEOUT_MS / 2),
                                    &team) != GANTRY_OK);
    assert_contains(gantry_last_error(), words);
    test_join(server);
}

static void a_host_that_does_not_answer_is_named(void)
{
    expect_failure_to_connect("drop",
                              "rank 0 is not listening on this host, and cannot be reached");
}

static void a_firewall_that_stops_only_data_is_found_while_connecting(void)
{
    expect_failure_to_connect(NULL, "cannot reach rank 0");
}

static void a_rank_that_wants_shm_takes_no_calls(void)
{
    setenv("GANTRY_LINK", "shm", 1);
    expect_failure_to_connect(NULL, "its GANTRY_LINK is shm");
}

int run_host_tests(void)
{
    struct CMUnitTest tests[] = {
        cmocka_unit_test(one_team_mixes_links),
        cmocka_unit_test(a_killed_rank_is_named),
        cmocka_unit_test(a_stopped_rank_is_lost_at_the_deadline),
        cmocka_unit_test(a_partition_is_seen_by_busy_and_idle_ranks),
        cmocka_unit_test(an_outage_of_a_third_of_the_timeout_is_no_fault),
        cmocka_unit_test(a_slow_peer_is_not_a_silent_one),
        cmocka_unit_test(probes_keep_a_new_peer_whose_data_is_held_up),
        isolated_test(strangers_on_the_port_harm_no_one),
        isolated_test(a_host_that_does_not_answer_is_named),
        isolated_test(a_firewall_that_stops_only_data_is_found_while_connecting),
        isolated_test(a_rank_that_wants_shm_takes_no_calls),
    };

    if (!getenv("GANTRY_TEST_HOSTS")) {
        fputs("skipped: hosts.sh makes the hosts for these tests\n", stderr);
        exit(TEST_EXIT_SKIPPED);
    }
    for (size_t i = 0; i < GANTRY_LENGTH(tests); i++)
        tests[i].teardown_func = heal;
    return cmocka_run_group_tests_name("hosts", tests, NULL, NULL);
}
