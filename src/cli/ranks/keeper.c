#include "cli/ranks/keeper.h"

#include "cli/children.h"
#include "util/clock.h"
#include "util/macros.h"

#include <gantry/deadline.h>

#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_GRACE_MS 5000
#define LINGER_MS 3000
/* A process that is stuck in a driver outlasts SIGKILL. */
#define DYING_MS 10000
#define NEVER UINT64_MAX

struct keeper {
    const struct cli_ranks_plan *plan;
    struct cli_ledger *ledger;
    uint32_t running;
    enum {
        WATCHING,
        ASKED_TO_END,
        KILLED,
        GIVEN_UP,
    } phase;
    gantry_deadline next_phase;
};

static void signal_ranks(const struct keeper *keeper, int number)
{
    for (uint32_t i = 0; i < keeper->plan->count; i++) {
        pid_t pid = keeper->ledger->ranks[i].pid;

        /* A rank that has only just started leads no group yet. */
        if (pid > 0 && kill(-pid, number) != 0)
            kill(pid, number);
    }
}

static uint64_t grace_ms(const struct keeper *keeper)
{
    return keeper->plan->grace_ms ? keeper->plan->grace_ms : DEFAULT_GRACE_MS;
}

static void end_ranks(struct keeper *keeper)
{
    if (keeper->phase != WATCHING)
        return;
    for (uint32_t i = 0; i < keeper->plan->count; i++)
        keeper->ledger->ranks[i].was_ended = !keeper->ledger->ranks[i].has_ended;
    signal_ranks(keeper, SIGTERM);
    signal_ranks(keeper, SIGCONT);
    keeper->phase = ASKED_TO_END;
    keeper->next_phase = gantry_deadline_after_ms(grace_ms(keeper));
}

static void record_end(struct keeper *keeper, uint32_t rank, int wait_status)
{
    struct cli_ledger *ledger = keeper->ledger;
    struct cli_ledger_entry *entry = &ledger->ranks[rank];

    entry->pid = 0;
    entry->wait_status = wait_status;
    entry->has_ended = true;
    if (wait_status != 0 && !entry->was_ended && ledger->first_failed < 0)
        ledger->first_failed = (int)rank;
}

/* Returns whether any child is left: a rank, or an orphan of one. */
static bool reap(struct keeper *keeper)
{
    int wait_status;
    pid_t pid;

    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
        for (uint32_t i = 0; i < keeper->plan->count; i++) {
            if (keeper->ledger->ranks[i].pid == pid) {
                record_end(keeper, i, wait_status);
                keeper->running--;
            }
        }
    }
    return pid == 0;
}

static void start_ranks(struct keeper *keeper, const struct cli_keeper_orders *orders)
{
    pid_t self = getpid();

    for (uint32_t i = 0; i < keeper->plan->count; i++) {
        pid_t pid = fork();

        if (pid == 0)
            cli_keeper_become_rank(orders, i, self);
        if (pid < 0) {
            keeper->ledger->ranks[i].start_errno = errno;
            record_end(keeper, i, W_EXITCODE(126, 0));
            end_ranks(keeper);
            return;
        }
        keeper->ledger->ranks[i].pid = pid;
        keeper->running++;
    }
}

static void advance_phase(struct keeper *keeper)
{
    if (keeper->phase == WATCHING) {
        keeper->ledger->timed_out = true;
        end_ranks(keeper);
    } else if (keeper->phase == ASKED_TO_END) {
        signal_ranks(keeper, SIGKILL);
        keeper->phase = KILLED;
        keeper->next_phase = gantry_deadline_after_ms(DYING_MS);
    } else {
        keeper->phase = GIVEN_UP;
    }
}

static void obey_launcher(struct keeper *keeper, struct pollfd *launcher)
{
    unsigned char number;

    if (read(launcher->fd, &number, 1) == 1) {
        signal_ranks(keeper, number);
    } else {
        launcher->fd = -1;
        end_ranks(keeper);
    }
}

static void watch(struct keeper *keeper, int launcher_fd, int signal_fd)
{
    struct pollfd events[] = { { launcher_fd, POLLIN }, { signal_fd, POLLIN } };
    struct signalfd_siginfo received;

    while (keeper->running > 0 && keeper->phase != GIVEN_UP) {
        uint64_t wait_ms = gantry_deadline_left_ms(keeper->next_phase);

        if (wait_ms == 0) {
            advance_phase(keeper);
            continue;
        }
        if (poll(events, GANTRY_LENGTH(events), (int)GANTRY_MIN(wait_ms, INT_MAX)) <= 0)
            continue;
        if (events[1].revents && read(signal_fd, &received, sizeof(received)) > 0)
            reap(keeper);
        if (events[0].revents)
            obey_launcher(keeper, &events[0]);
        if (keeper->ledger->first_failed >= 0 && !keeper->plan->keep_going)
            end_ranks(keeper);
    }
}

static void kill_children(void)
{
    struct cli_children children;

    cli_children_list(&children);
    for (size_t i = 0; i < children.count; i++)
        kill(children.pids[i], SIGKILL);
}

/* What the ranks left running has become ours. A tee or a clean-up helper gets a moment to finish;
 * then each kill hands us the next generation. */
static void sweep(struct keeper *keeper)
{
    uint64_t linger_ms = GANTRY_MIN(grace_ms(keeper), LINGER_MS);
    gantry_deadline kill_from = gantry_deadline_after_ms(keeper->phase >= KILLED ? 0 : linger_ms);
    gantry_deadline end = gantry_deadline_after_ms(keeper->phase == GIVEN_UP ? 100 : DYING_MS);

    while (reap(keeper) && gantry_deadline_left_ms(end) > 0) {
        if (gantry_deadline_left_ms(kill_from) == 0)
            kill_children();
        gantry_sleep_ns(5 * GANTRY_NS_PER_MS);
    }
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void cli_keeper_remove_store(const struct cli_ledger *ledger)
{
    nftw(ledger->store_dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

_Noreturn void cli_keeper_run(const struct cli_keeper_orders *orders)
{
    struct keeper keeper = {
        .plan = orders->plan,
        .ledger = orders->ledger,
        .next_phase =
            gantry_deadline_after_ms(orders->plan->timeout_ms ? orders->plan->timeout_ms : NEVER),
    };
    sigset_t child_ended;

    setsid();
    prctl(PR_SET_NAME, "gantry-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    int signal_fd = signalfd(-1, &child_ended, SFD_CLOEXEC);

    if (signal_fd < 0 || !mkdtemp(keeper.ledger->store_dir)) {
        keeper.ledger->setup_errno = errno;
        _exit(1);
    }
    if (write(orders->launcher_fd, "", 1) == 1) {
        start_ranks(&keeper, orders);
        watch(&keeper, orders->launcher_fd, signal_fd);
        sweep(&keeper);
    }
    cli_keeper_remove_store(keeper.ledger);
    _exit(0);
}
