/* What the adapters add to the engine, with two ranks as threads. */
#include "suites.h"

#include "fakes/cuda/fake_cuda.h"
#include "util/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOST GANTRY_PLUGIN_MEMORY_HOST
#define WORDS 8

struct rank {
    int rank;
    const gantry_plugin_rma_v16 *rma;
    void *instance, *listener, *comm, *gin;
    uint64_t memory[2][WORDS];
};

static unsigned char handles[2][GANTRY_PLUGIN_HANDLE_BYTES];
static pthread_barrier_t barrier;
static gantry_plugin_logger logger;
static void (*scenario)(struct rank *);

static void meet(void)
{
    pthread_barrier_wait(&barrier);
}

static void *run_rank(void *self)
{
    scenario(self);
    return NULL;
}

static void on_two_ranks(void (*run)(struct rank *))
{
    static struct rank ranks[2] = { { .rank = 0 }, { .rank = 1 } };
    pthread_t other;

    logger = host_of_version(23203);
    scenario = run;
    ranks[0].rma = ranks[1].rma = plugin_table("ncclRmaPlugin_v16");
    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&other, NULL, run_rank, &ranks[1]), 0);
    run(&ranks[0]);
    pthread_join(other, NULL);
}

/* Every table's instances and listeners are the same. */
static void start_listening(struct rank *self)
{
    assert_success(self->rma->init(&self->instance, 1, logger));
    assert_success(self->rma->listen(self->instance, 0, handles[self->rank], &self->listener));
    meet();
}

static void join(struct rank *self)
{
    start_listening(self);
    /* Host RMA passes another plugin's instance. */
    assert_success(self->rma->connect(&barrier, (void *[]){ handles[0], handles[1] }, 2, self->rank,
                                      self->listener, &self->comm));
    assert_success(self->rma->close_listener(self->listener));
    assert_success(self->rma->create_context(
        self->comm, &(gantry_plugin_config_v14){ .contexts = 2 }, &self->gin));
}

/* Leaves GIN contexts and regions for closeColl, as NCCL sometimes does. */
static void leave(struct rank *self)
{
    meet();
    assert_success(self->rma->close_group(self->comm));
    assert_success(self->rma->finalize(self->instance));
}

static void *share(struct rank *self, uint64_t *memory)
{
    void *region = NULL;

    assert_success(
        self->rma->register_memory(self->comm, memory, WORDS * sizeof(*memory), HOST, 0, &region));
    assert_non_null(region);
    return region;
}

static gantry_plugin_result outcome(struct rank *self, void *request)
{
    gantry_deadline deadline = gantry_deadline_after_ms(PATIENCE_MS);

    for (int done = 0;; keep_waiting(deadline)) {
        gantry_plugin_result result = self->rma->test(self->comm, request, &done);

        if (done)
            return result;
        assert_success(result);
    }
}

/* Puts word 0 of the peer's `memory` from word 1 of ours, and checks what the peer put. */
static void expect_swap(struct rank *self, void *region, uint64_t *memory, uint64_t value)
{
    void *request;

    memory[1] = value + self->rank;
    meet();
    assert_success(self->rma->put(self->gin, 1, 8, region, 8, 0, region, !self->rank, 0, &request));
    assert_success(outcome(self, request));
    meet();
    assert_int_equal(memory[0], value + !self->rank);
}

static void register_twice(struct rank *self)
{
    join(self);
    void *region = share(self, self->memory[0]);

    assert_ptr_equal(share(self, self->memory[0]), region);
    assert_success(self->rma->deregister(self->comm, region));
    expect_swap(self, region, self->memory[0], 100);
    assert_success(self->rma->deregister(self->comm, region));
    assert_int_equal(self->rma->deregister(self->comm, region), GANTRY_PLUGIN_INVALID_ARGUMENT);
    leave(self);
}

static void a_duplicate_registration_is_counted(void)
{
    on_two_ranks(register_twice);
}

static void register_unevenly(struct rank *self)
{
    join(self);
    void *first = share(self, self->memory[0]);

    /* A duplicate on rank 0 alone. */
    void *second = share(self, self->memory[self->rank]);

    assert_ptr_not_equal(first, second);
    expect_swap(self, second, self->memory[self->rank], 100);

    /* A duplicate on both, but of different regions. */
    void *third = share(self, self->memory[0]);

    assert_ptr_not_equal(third, second);
    assert_success(self->rma->deregister(self->comm, first));
    assert_success(self->rma->deregister(self->comm, second));
    expect_swap(self, third, self->memory[0], 200);

    /* Deregistration is not collective, so one rank may still have what the other has dropped. */
    if (self->rank == 0)
        assert_success(self->rma->deregister(self->comm, third));
    expect_swap(self, share(self, self->memory[0]), self->memory[0], 300);
    leave(self);
}

static void ranks_may_differ_in_what_is_a_duplicate(void)
{
    on_two_ranks(register_unevenly);
}

static void register_badly(struct rank *self)
{
    void *region = NULL;

    join(self);
    assert_int_equal(
        self->rma->register_memory(self->comm, self->memory, 8, self->rank ? 64 : HOST, 0, &region),
        GANTRY_PLUGIN_INVALID_ARGUMENT);
    assert_null(region);
    expect_swap(self, share(self, self->memory[0]), self->memory[0], 100);
    leave(self);
}

static void a_registration_that_one_rank_refuses_fails_on_all(void)
{
    on_two_ranks(register_badly);
    const char *warnings = take_warnings();

    assert_contains(warnings, "memory type 64");
    assert_contains(warnings, "rank 1 could not register");
}

static void post_badly(struct rank *self)
{
    const gantry_plugin_rma_v16 *rma = self->rma;
    const uint64_t address = (uintptr_t)self->memory[1];
    void *request = NULL;

    join(self);
    void *region = share(self, self->memory[0]), *gin = self->gin;
    const gantry_plugin_result results[] = {
        /* To the engine, an offset in no window is an address. */
        rma->put(gin, 0, address, NULL, 8, 0, region, 0, 0, &request),
        rma->get(gin, 0, 0, region, 8, address, NULL, 0, 0, &request),
        rma->put_signal(gin, 0, 0, NULL, 0, 0, NULL, 0, address, NULL, 1, 1, true, 0, &request),
        rma->put(gin, 2, 0, region, 8, 0, region, 0, 0, &request),
        rma->put(gin, -1, 0, region, 8, 0, region, 0, 0, &request),
        rma->put(gin, 0, 0, region, 8, 0, region, 0, 0, NULL),
        rma->flush(gin, 0, NULL, UINT32_MAX, &request),
        rma->create_context(self->comm, &(gantry_plugin_config_v14){ .contexts = -1 }, &request),
    };

    for (size_t i = 0; i < GANTRY_LENGTH(results); i++)
        assert_int_equal(results[i], GANTRY_PLUGIN_INVALID_ARGUMENT);
    assert_null(request);
    expect_swap(self, region, self->memory[0], 100);
    leave(self);
}

static void bad_posts_are_refused_and_the_comm_still_works(void)
{
    on_two_ranks(post_badly);
    assert_contains(take_warnings(), "there is no context 2 among 2");
}

#define QUEUED_SIGNALS 20

/* NCCL's proxy, slowed down: a lap takes one of the signals that a kernel has queued. */
struct proxy {
    struct rank *rank;
    void *signals;
    atomic_int laps, queued;
    atomic_bool is_stopping;
};

static void *run_proxy(void *argument)
{
    struct proxy *proxy = argument;
    struct rank *self = proxy->rank;
    void *request;

    for (; !proxy->is_stopping; proxy->laps++) {
        gantry_sleep_ns(GANTRY_NS_PER_MS);
        if (proxy->queued > 0) {
            proxy->queued--;
            assert_success(self->rma->put_signal(self->gin, 0, 0, NULL, 0, 0, NULL, 1, 0,
                                                 proxy->signals, 0, GANTRY_PLUGIN_SIGNAL_INCREMENT,
                                                 true, 0, &request));
            assert_success(outcome(self, request));
        }
        assert_success(self->rma->progress(self->gin));
    }
    return NULL;
}

/* ncclDevCommDestroy deregisters a window, stops the laps, and destroys the context. */
static void tear_down_with_signals_queued(struct rank *self)
{
    gantry_deadline deadline = gantry_deadline_after_ms(PATIENCE_MS);
    struct proxy proxy = { self };
    pthread_t thread;

    join(self);
    void *window = share(self, self->memory[1]);

    assert_success(self->rma->register_memory(self->comm, self->memory[0], sizeof(uint64_t), HOST,
                                              GANTRY_PLUGIN_REGION_NEVER_RESET, &proxy.signals));
    if (self->rank == 0) {
        assert_int_equal(pthread_create(&thread, NULL, run_proxy, &proxy), 0);
        while (proxy.laps == 0)
            keep_waiting(deadline);
        proxy.queued = QUEUED_SIGNALS;
        assert_success(self->rma->deregister(self->comm, window));
        proxy.is_stopping = true;
        pthread_join(thread, NULL);
        assert_success(self->rma->destroy_context(self->gin));
    }
    meet();
    if (self->rank == 1)
        assert_int_equal(__atomic_load_n(self->memory[0], __ATOMIC_ACQUIRE), QUEUED_SIGNALS);
    leave(self);
}

static void signals_that_are_queued_at_teardown_arrive(void)
{
    on_two_ranks(tear_down_with_signals_queued);
}

#define HELD_SIGNALS 20

/* Word 0 is a signal, and starts at zero. */
static void *share_gpu_words(struct rank *self, uint64_t flags, uint64_t **words)
{
    gantry_cu_pointer address;
    void *region;

    FAKE(fake_cuda_use_device, 0);
    assert_int_equal(FAKE(cuMemAlloc_v2, &address, WORDS * sizeof(**words)), 0);
    *words = (uint64_t *)(uintptr_t)address;
    FAKE(fake_cuda_store64, *words, 0);
    assert_success(self->rma->register_memory(self->comm, *words, WORDS * sizeof(**words),
                                              GANTRY_PLUGIN_MEMORY_CUDA, flags, &region));
    return region;
}

static void *put_with_signal(struct rank *self, void *region)
{
    void *request;

    assert_success(self->rma->put_signal(self->gin, 0, 8, region, 8, 16, region, 0, 0, region, 0,
                                         GANTRY_PLUGIN_SIGNAL_INCREMENT, true, 0, &request));
    return request;
}

/* Of several puts, because the copy engines apply the signals until the helper has started. */
static void expect_puts_to_finish_without_signals(struct rank *self, void *region, uint64_t *word)
{
    FAKE(fake_cuda_hold_adds, true);
    for (int i = 0; i < HELD_SIGNALS; i++) {
        assert_success(outcome(self, put_with_signal(self, region)));
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    }
    assert_in_range(FAKE(fake_cuda_load64, word), 0, HELD_SIGNALS - 1);
    FAKE(fake_cuda_hold_adds, false);
}

static void expect_puts_to_wait_for_signals(struct rank *self, void *region, uint64_t *word)
{
    gantry_deadline deadline = gantry_deadline_after_ms(PATIENCE_MS);
    void *request;
    int done = 1;

    FAKE(fake_cuda_hold_adds, true);
    for (uint64_t sent = 0; done; sent++, keep_waiting(deadline)) {
        assert_int_equal(FAKE(fake_cuda_load64, word), sent);
        request = put_with_signal(self, region);
        gantry_sleep_ns(20 * GANTRY_NS_PER_MS);
        assert_success(self->rma->test(self->comm, request, &done));
    }
    FAKE(fake_cuda_hold_adds, false);
    assert_success(outcome(self, request));
}

static void put_while_signals_are_held(struct rank *self)
{
    uint64_t *words;

    join(self);
    void *region = share_gpu_words(self, 0, &words);

    if (self->rank == 0)
        expect_puts_to_wait_for_signals(self, region, words);
    /* This flag shows that the caller is NCCL's proxy. */
    region = share_gpu_words(self, GANTRY_PLUGIN_REGION_NEVER_RESET, &words);
    if (self->rank == 0)
        expect_puts_to_finish_without_signals(self, region, words);
    leave(self);
}

static void only_for_the_proxy_does_a_put_finish_before_its_signal(void)
{
    test_use_fake("GANTRY_CUDA_LIBRARY", "fake_cuda");
    on_two_ranks(put_while_signals_are_held);
}

/* As 2.28.9 and 2.29.7 do: data calls on the comm, with tokens for handles, and no GIN context. */
static void signal_through_old_tables(struct rank *self)
{
    const gantry_plugin_gin_v11 *v11 = plugin_table("ncclGinPlugin_v11");
    const gantry_plugin_gin_v12 *v12 = plugin_table("ncclGinPlugin_v12");
    void *both[] = { handles[0], handles[1] };
    const uint32_t peer = !self->rank;
    void *region, *token, *request;

    for (int version = 11; version <= 12; version++) {
        uint64_t *memory = self->memory[version - 11];

        start_listening(self);
        assert_success(
            version == 11
                ? v11->connect(NULL, both, 2, self->rank, self->listener, &self->comm)
                : v12->connect(NULL, both, 2, self->rank, 3, 0, self->listener, &self->comm));
        assert_success(v11->close_listener(self->listener));
        memory[1] = 100 + self->rank;
        assert_success(v11->register_memory(self->comm, memory, 64, HOST, 0, &region, &token));
        assert_int_equal((uintptr_t)token >> 63, 0);
        assert_success(version == 11 ? v11->put_signal(self->comm, 8, region, 8, 0, token, peer, 16,
                                                       token, 7, 2, &request)
                                     : v12->put_signal(self->comm, 8, region, 8, 0, token, peer, 16,
                                                       token, 7, 2, 2, &request));
        assert_success(v11->progress(self->comm));
        assert_success(outcome(self, request));
        meet();
        assert_int_equal(memory[0], 100 + peer);
        assert_int_equal(memory[2], 7);
        assert_int_equal(v12->put(self->comm, 8, token, 8, 0, token, peer, 3, &request),
                         GANTRY_PLUGIN_INVALID_ARGUMENT);
        leave(self);
    }
}

static void old_tables_need_no_gin_context(void)
{
    on_two_ranks(signal_through_old_tables);
    assert_contains(take_notes(), "Gantry: connected as rank 1 of 2");
}

/* NCCL has no barrier before a registration, and a rank that loads a checkpoint is minutes late. */
static void register_late(struct rank *self)
{
    join(self);
    for (gantry_deadline deadline = gantry_deadline_after_ms(PATIENCE_MS);
         self->rank == 1 && !strstr(take_warnings(), "still waiting for rank 1");)
        keep_waiting(deadline);
    expect_swap(self, share(self, self->memory[0]), self->memory[0], 100);
    leave(self);
}

static void a_registration_waits_for_a_rank_that_is_later_than_the_timeout(void)
{
    setenv("GANTRY_CONNECT_TIMEOUT_MS", "60s", 1);
    setenv("GANTRY_TIMEOUT_MS", "1s", 1);
    on_two_ranks(register_late);
}

static int count_of(const char *part, const char *text)
{
    int count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* A communicator connects twice, for GIN and for host RMA. Rank 1 exits without closing either.
 * Returns rank 0's warnings until it has seen that on both, by a registration. */
static const char *outlive_rank_1(int exit_status, bool *has_failed)
{
    const gantry_plugin_rma_v16 *rma = plugin_table("ncclRmaPlugin_v16");
    void *instance, *listeners[2], *comms[2], *gin, *region;
    unsigned char nobody[GANTRY_PLUGIN_HANDLE_BYTES] = { 0 };
    uint64_t word;
    int connected[2];

    assert_int_equal(pipe(connected), 0);
    assert_success(rma->init(&instance, 1, host_of_version(23203)));
    for (int i = 0; i < 2; i++)
        assert_success(rma->listen(instance, 0, handles[i], &listeners[i]));
    pid_t child = test_fork();

    for (int i = 0; i < 2; i++) {
        assert_success(rma->connect(instance, (void *[]){ handles[i], nobody }, 2, child == 0,
                                    listeners[i], &comms[i]));
        assert_success(rma->close_listener(listeners[i]));
    }
    if (child == 0)
        exit(read(connected[0], &word, 1) == 1 ? exit_status : 1);
    assert_int_equal(write(connected[1], "", 1), 1);
    assert_success(rma->create_context(comms[0], &(gantry_plugin_config_v14){ 0 }, &gin));
    assert_int_equal(waitpid(child, NULL, 0), child);
    if (exit_status == 0)
        assert_string_equal(take_warnings(), "");
    for (int i = 0; i < 2; i++)
        assert_int_equal(rma->register_memory(comms[i], &word, sizeof(word), HOST, 1, &region),
                         GANTRY_PLUGIN_REMOTE_ERROR);
    assert_success(rma->query_last_error(gin, has_failed));
    for (int i = 0; i < 2; i++)
        assert_success(rma->close_group(comms[i]));
    return take_warnings();
}

static void a_rank_that_exits_in_good_order_is_named_once_and_only_when_needed(void)
{
    bool has_failed;
    const char *warnings = outlive_rank_1(0, &has_failed);

    assert_false(has_failed);
    assert_int_equal(count_of("Gantry:", warnings), 1);
    assert_contains(warnings, "has left");
}

static void a_rank_that_dies_is_named_once(void)
{
    bool has_failed;
    const char *warnings = outlive_rank_1(3, &has_failed);

    assert_true(has_failed);
    assert_int_equal(count_of("Gantry:", warnings), 1);
    assert_contains(warnings, "is lost");
}

int test_tables(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(a_duplicate_registration_is_counted),
        isolated_test(ranks_may_differ_in_what_is_a_duplicate),
        isolated_test(a_registration_that_one_rank_refuses_fails_on_all),
        isolated_test(bad_posts_are_refused_and_the_comm_still_works),
        isolated_test(signals_that_are_queued_at_teardown_arrive),
        isolated_test(only_for_the_proxy_does_a_put_finish_before_its_signal),
        isolated_test(old_tables_need_no_gin_context),
        isolated_test(a_registration_waits_for_a_rank_that_is_later_than_the_timeout),
        isolated_test(a_rank_that_exits_in_good_order_is_named_once_and_only_when_needed),
        isolated_test(a_rank_that_dies_is_named_once),
    };

    return cmocka_run_group_tests_name("tables", tests, NULL, NULL);
}
