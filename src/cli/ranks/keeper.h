/* The keeper: a child of the launcher, and the parent of its ranks. It has a session of its own, so
 * it outlives whatever kills the launcher, and cleans up after it. */
#ifndef GANTRY_CLI_RANKS_KEEPER_H
#define GANTRY_CLI_RANKS_KEEPER_H

#include "cli/ranks.h"

#include <limits.h>
#include <signal.h>

/* Lies in memory that the launcher, the keeper and, until they exec, the ranks share. */
struct cli_ledger {
    int first_failed;
    bool timed_out;
    int setup_errno; /* why the store directory could not be made */
    char store_dir[PATH_MAX];
    struct cli_ledger_entry {
        pid_t pid; /* 0 when it is not running */
        int wait_status;
        int start_errno;
        bool has_ended, was_ended;
        int output_fd, errors_fd; /* or -1 */
    } ranks[];
};

struct cli_keeper_orders {
    const struct cli_ranks_plan *plan;
    const char *file;
    char **argv;
    bool split_hosts;
    sigset_t signal_mask; /* for the ranks */
    struct cli_ledger *ledger;
    /* Each byte from the launcher is a signal to pass on; the end of the stream ends the job. */
    int launcher_fd;
};

/* Call it with every signal blocked. */
_Noreturn void cli_keeper_run(const struct cli_keeper_orders *orders);

/* Turns the calling child of the keeper into that rank. */
_Noreturn void cli_keeper_become_rank(const struct cli_keeper_orders *orders, uint32_t rank,
                                      pid_t keeper);

void cli_keeper_remove_store(const struct cli_ledger *ledger);

#endif
