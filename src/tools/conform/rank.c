#include "tools/conform/rank.h"

#include "base/awake.h"
#include "base/thread.h"
#include "util/text.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define YIELD_NS (100 * GANTRY_NS_PER_US)
#define NAP_NS (50 * GANTRY_NS_PER_US)
#define MAX_NAP_NS GANTRY_NS_PER_MS
/* A plugin may move only a little with each call, so it gets several between naps. */
#define POLLS_PER_NAP 8
#define HEARTBEAT_NS (500 * GANTRY_NS_PER_MS)

struct conform_rank conform_self;

static struct conform_shared_state *shared;
static _Thread_local struct conform_activity *activity;

static uint64_t limit_ns(enum conform_timeout timeout)
{
    return conform_self.command.limit_ms[timeout] * GANTRY_NS_PER_MS;
}

static void restart_clock(enum conform_timeout timeout)
{
    /* In this order, so that a short limit is never applied to the time before it. */
    atomic_fetch_add(&activity->restarts, 1);
    atomic_store(&activity->timeout, (int)timeout);
}

bool conform_rank_attach(void)
{
    struct stat file;

    if (fstat(CONFORM_SHARED_FD, &file) != 0 || file.st_size != sizeof(*shared) ||
        fcntl(CONFORM_SOCKET_FD, F_SETFD, FD_CLOEXEC) != 0)
        return false;
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, CONFORM_SHARED_FD, 0);
    close(CONFORM_SHARED_FD);
    if (shared == MAP_FAILED)
        return false;
    conform_self.settings = shared->settings;
    activity = &shared->threads[0];
    if (!conform_self.settings.may_dump_core)
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    return true;
}

static bool receive(void *message, size_t bytes)
{
    ssize_t got;

    while ((got = recv(CONFORM_SOCKET_FD, message, bytes, 0)) < 0 && errno == EINTR)
        continue;
    return got == (ssize_t)bytes;
}

bool conform_rank_next_command(void)
{
    if (!receive(&conform_self.command, sizeof(conform_self.command)))
        return false;
    conform_self.remark[0] = '\0';
    restart_clock(CONFORM_OWN);
    return true;
}

static void send_report(const struct conform_report *report)
{
    while (send(CONFORM_SOCKET_FD, report, sizeof(*report), MSG_NOSIGNAL) < 0) {
        if (errno != EINTR)
            _exit(EXIT_FAILURE);
    }
}

void conform_rank_report(enum conform_report_kind kind, const void *payload, const char *text)
{
    struct conform_report report = { .kind = kind };

    if (payload)
        memcpy(report.payload, payload, sizeof(report.payload));
    snprintf(report.text, sizeof(report.text), "%s", text);
    send_report(&report);
}

static _Noreturn void send_and_wait_for_kill(const struct conform_report *report)
{
    send_report(report);
    for (;;)
        pause();
}

void conform_stop(enum conform_report_kind kind, const char *format, ...)
{
    struct conform_report report = { .kind = kind };
    va_list values;

    va_start(values, format);
    vsnprintf(report.text, sizeof(report.text), format, values);
    va_end(values);
    send_and_wait_for_kill(&report);
}

void conform_time_out(const struct conform_wait *wait, const char *format, ...)
{
    struct conform_report report = { .kind = CONFORM_TIMED_OUT, .timeout = wait->timeout };
    va_list values;

    gantry_text_append(report.text, sizeof(report.text), "after %g s, ",
                       (double)limit_ns(wait->timeout) / 1e9);
    size_t used = strlen(report.text);

    va_start(values, format);
    vsnprintf(report.text + used, sizeof(report.text) - used, format, values);
    va_end(values);
    send_and_wait_for_kill(&report);
}

void conform_die(void)
{
    send_and_wait_for_kill(&(struct conform_report){ .kind = CONFORM_KILL_ME });
}

void conform_require(gantry_status status)
{
    if (status != GANTRY_OK)
        conform_fail("the tester cannot go on: %s", gantry_last_error());
}

void conform_insist(gantry_status status)
{
    if (status != GANTRY_OK)
        conform_fail("%s", gantry_last_error());
}

void *conform_allocate(size_t count, size_t size)
{
    void *memory = calloc(GANTRY_MAX(count, 1), size);

    if (!memory)
        conform_fail("the tester ran out of memory");
    return memory;
}

void conform_enter(enum conform_timeout timeout, const char *call)
{
    strncpy(activity->call, call, sizeof(activity->call) - 1);
    atomic_store_explicit(&activity->is_in_call, true, memory_order_relaxed);
    restart_clock(timeout);
}

gantry_plugin_result conform_leave(gantry_plugin_result result)
{
    restart_clock(CONFORM_OWN);
    atomic_store_explicit(&activity->is_in_call, false, memory_order_relaxed);
    return result;
}

void conform_load_plugin(void)
{
    /* Gantry's own plugin would leave GIN to a host's RDMA, but it is the one under test. */
    setenv("GANTRY_GIN_PLUGIN", "on", 0);
    conform_enter(CONFORM_OWN, "dlopen");
    if (gantry_plugin_library_open(conform_self.settings.plugin, &conform_self.plugin) != GANTRY_OK)
        conform_fail("%s", gantry_last_error());
    conform_leave(GANTRY_PLUGIN_SUCCESS);
}

void conform_find_api(void)
{
    conform_require(gantry_plugin_library_api(&conform_self.plugin, conform_self.command.abi,
                                              &conform_self.api));
}

void conform_logger(int level, unsigned long subsystems, const char *file, int line,
                    const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char text[CONFORM_TEXT_BYTES];
    va_list values;

    (void)subsystems;
    if (level != GANTRY_PLUGIN_LOG_WARN && !conform_self.settings.verbose)
        return;
    va_start(values, format);
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    char *message = gantry_text_trim(text);

    gantry_text_sanitize(message);
    pthread_mutex_lock(&lock);
    char *first = shared->warnings[0];

    if (level == GANTRY_PLUGIN_LOG_WARN &&
        strncmp(first, message, sizeof(shared->warnings[0]) - 1) != 0)
        snprintf(shared->warnings[first[0] != '\0'], sizeof(shared->warnings[0]), "%s", message);
    if (conform_self.settings.verbose)
        fprintf(stderr, "[rank %u] %s:%d: %s\n", conform_self.settings.rank, file ? file : "", line,
                message);
    pthread_mutex_unlock(&lock);
}

/* Naps grow with the wait, so that a plugin that has stalled does not keep a core busy. */
static uint64_t nap_after(uint64_t waited_ns)
{
    return GANTRY_MIN(NAP_NS + waited_ns / 256, MAX_NAP_NS);
}

struct conform_wait conform_wait_start(enum conform_timeout timeout)
{
    return (struct conform_wait){ .timeout = timeout, .since_ns = gantry_awake_ns() };
}

bool conform_pause(struct conform_wait *wait)
{
    uint64_t waited = gantry_awake_ns() - wait->since_ns;

    restart_clock(CONFORM_OWN);
    /* The count keeps a process that was itself held up from giving up without a second look. */
    if (++wait->polls > POLLS_PER_NAP && waited > limit_ns(wait->timeout))
        return false;
    if (waited < YIELD_NS)
        sched_yield();
    else if (wait->polls % POLLS_PER_NAP == 0)
        gantry_sleep_ns(nap_after(waited));
    return true;
}

/* This has no deadline of its own: the runner watches the ranks that it waits for. */
static void await_reply(void (*idle)(void *), void *user)
{
    struct pollfd runner = { .fd = CONFORM_SOCKET_FD, .events = POLLIN };
    uint64_t since_ns = gantry_awake_ns();
    struct timespec nap;

    do {
        for (int i = 0; idle && i < POLLS_PER_NAP; i++)
            idle(user);
        restart_clock(CONFORM_OWN);
        nap = gantry_timespec(idle ? nap_after(gantry_awake_ns() - since_ns) : HEARTBEAT_NS);
    } while (ppoll(&runner, 1, &nap, NULL) <= 0);
}

void conform_gather(const void *mine, size_t bytes, void *all, void (*idle)(void *), void *user)
{
    static unsigned char reply[CONFORM_MAX_RANKS][CONFORM_PAYLOAD_BYTES];
    struct conform_report report = { .kind = CONFORM_GATHER };
    uint32_t ranks = conform_self.settings.ranks;

    assert(bytes <= sizeof(report.payload));
    if (bytes)
        memcpy(report.payload, mine, bytes);
    send_report(&report);
    await_reply(idle, user);
    if (!receive(reply, ranks * sizeof(reply[0])))
        _exit(EXIT_FAILURE);
    for (uint32_t rank = 0; bytes && rank < ranks; rank++)
        memcpy((char *)all + rank * bytes, reply[rank], bytes);
}

static void *thread_main(void *argument)
{
    struct conform_thread *thread = argument;

    activity = thread->activity;
    thread->run(thread->argument);
    atomic_store(&thread->has_ended, true);
    return NULL;
}

void conform_thread_start(struct conform_thread *thread, void (*run)(void *), void *argument)
{
    struct conform_activity *unused = shared->threads;

    while (atomic_load(&unused->restarts))
        unused++;
    assert(unused < shared->threads + CONFORM_MAX_THREADS);
    atomic_store(&unused->timeout, CONFORM_OWN);
    atomic_store(&unused->restarts, gantry_awake_ns());
    *thread = (struct conform_thread){ run, argument, .activity = unused };
    conform_require(gantry_thread_start("conform", thread_main, thread, &thread->thread));
}

void conform_thread_join(struct conform_thread *thread, void (*idle)(void *), void *user)
{
    while (!atomic_load(&thread->has_ended)) {
        for (int i = 0; idle && i < POLLS_PER_NAP; i++)
            idle(user);
        restart_clock(CONFORM_OWN);
        gantry_sleep_ns(NAP_NS);
    }
    pthread_join(thread->thread, NULL);
    atomic_store(&thread->activity->restarts, 0);
}
