/* Starts local ranks and watches over them. Each gets GANTRY_RANK and the job's other variables,
 * and a private store directory, so the default job of gantry/job.h works in it. Rank 0 keeps
 * standard input. Descriptors without close-on-exec are inherited.
 *
 * Whatever the ranks start ends with them, and the directory goes too, even if this process is
 * killed. One job at a time: until cli_ranks_wait() returns, signals are forwarded to the ranks. */
#ifndef GANTRY_CLI_RANKS_H
#define GANTRY_CLI_RANKS_H

#include <gantry/status.h>

#define CLI_RANKS_LIMIT 1024

/* NCCL refuses two ranks on one GPU unless it takes them for two hosts. Split ranks each get an
 * NCCL_HOSTID, and NCCL_SOCKET_IFNAME=lo unless that is set. */
enum cli_split_hosts {
    CLI_SPLIT_AUTO, /* if there are GPUs, but fewer than ranks; this initialises CUDA */
    CLI_SPLIT_ALWAYS,
    CLI_SPLIT_NEVER,
};

struct cli_ranks_plan {
    uint32_t count;
    const char *program;            /* searched for in PATH; NULL is this very program */
    const char *const *arguments;   /* after the program's name; ends with NULL; may be NULL */
    const char *const *environment; /* NAME=VALUE sets, NAME unsets; ends with NULL; may be NULL */
    enum cli_split_hosts split_hosts;
    bool stay_in_job;    /* set none of the job's variables: the child stands in for this process */
    bool keep_going;     /* when a rank fails, let the others go on */
    bool capture_output; /* keep each rank's standard output for cli_rank_end */
    bool capture_errors; /* the same for standard error */
    uint64_t timeout_ms; /* for the whole job; 0 is none */
    uint64_t grace_ms;   /* from SIGTERM to SIGKILL; 0 is 5 s */
};

struct cli_rank_end {
    int exit_status; /* as a shell gives it: 128 + signal, 127 not found, 126 cannot be run */
    int signal;      /* that ended it, or 0 */
    bool was_ended;  /* by us, because another failed or time was up */
    char how[160];   /* "exited with status 3", "was killed by signal 11 (Segmentation fault)" */
    char *output, *errors; /* what was captured, else "" */
};

struct cli_ranks_end {
    int first_failed; /* the first rank to fail by itself, or -1 */
    bool timed_out;
    const struct cli_rank_end *ranks;
};

struct cli_ranks;

gantry_status cli_ranks_start(const struct cli_ranks_plan *plan, struct cli_ranks **out);

/* Waits until every rank has gone, or is stuck in the kernel after SIGKILL. The result lasts until
 * the close. If a forwarded SIGINT, SIGTERM, SIGHUP or SIGQUIT made the job fail, it ends this
 * process too, once all is cleaned up.
 */
const struct cli_ranks_end *cli_ranks_wait(struct cli_ranks *ranks);

/* Ends the ranks that still run. NULL is fine. */
void cli_ranks_close(struct cli_ranks *ranks);

#endif
