/* The job: which rank this is, how many there are, and how they find each other.
 *
 * Wherever a call takes a job, NULL means the process's default job, which is opened from the
 * environment on first use. Every call is thread-safe. A child of fork() may open jobs of its own,
 * but cannot use its parent's. */
#ifndef GANTRY_JOB_H
#define GANTRY_JOB_H

#include <gantry/deadline.h>
#include <gantry/rma.h>
#include <gantry/store.h>

GANTRY_BEGIN_DECLS

typedef struct gantry_job gantry_job;

/* Launchers nest, so the first of these whose variables are set wins. */
typedef enum {
    GANTRY_LAUNCHER_NONE = 0,     /* none was found: rank 0 of 1 */
    GANTRY_LAUNCHER_CALLER = 1,   /* gantry_job_opts */
    GANTRY_LAUNCHER_GANTRY = 2,   /* `gantry run -n`, or GANTRY_RANK and GANTRY_WORLD_SIZE */
    GANTRY_LAUNCHER_TORCHRUN = 3, /* or anything else that sets RANK and WORLD_SIZE */
    GANTRY_LAUNCHER_OPEN_MPI = 4,
    GANTRY_LAUNCHER_MPICH = 5, /* Hydra, which Intel MPI and MVAPICH use too */
    GANTRY_LAUNCHER_SLURM = 6,
    GANTRY_LAUNCHER_PMI = 7,  /* any other that sets PMI_RANK and PMI_SIZE */
    GANTRY_LAUNCHER_PMIX = 8, /* any other that runs a PMIx server */
} gantry_launcher;

/* Such as "Open MPI". NULL for a value past the last. */
GANTRY_API const char *gantry_launcher_name(gantry_launcher launcher);

typedef struct {
    uint32_t size;
    uint32_t world_size; /* 0: the launcher gives this and the next three */
    uint32_t rank;
    uint32_t local_size; /* 0: unknown, and so is `local_rank` */
    uint32_t local_rank;
    uint32_t reserved;
    /* The same on every rank, and different from that of any job that uses the store at the same
     * time. An earlier job may have had it. Default: GANTRY_JOB_ID, else the launcher's. */
    const char *id;
    /* Where ranks meet: at most one of these two, which are copied. With neither, the first that
     * applies of GANTRY_STORE_DIR, a private directory if all ranks are on one host, mpirun's PMIx
     * server, and, under Slurm, a private directory in $HOME: srun's PMIx server is not used. */
    const char *store_dir;
    const gantry_store *store;
} gantry_job_opts;

/* Not collective, and waits for no other rank. A job with no way to meet still opens; the calls
 * that need one then say what to set. Ranks that are threads open a job each. */
GANTRY_API gantry_status gantry_job_open(const gantry_job_opts *opts, gantry_job **out);

/* No other call on the job may be running, and its communicators cannot be used afterwards, nor
 * released. It destroys none of them: gantry_comm_shutdown() does. If the job is the default, it
 * ceases to be. NULL is fine, and closes nothing. */
GANTRY_API void gantry_job_close(gantry_job *job);

/* Makes `job` what NULL means, for code such as plugins that is handed none. It stays the caller's
 * to close. Fails if there is another default already. */
GANTRY_API gantry_status gantry_job_set_default(gantry_job *job);

#define GANTRY_RANK_UNKNOWN UINT32_MAX

/* The strings live as long as the job. */
typedef struct {
    uint32_t size;
    gantry_launcher launcher;
    uint32_t rank;
    uint32_t world_size;
    uint32_t local_rank; /* among the ranks on this host, or GANTRY_RANK_UNKNOWN */
    uint32_t local_size; /* or GANTRY_RANK_UNKNOWN */
    const char *id;      /* may be "" */
    const char *store;   /* "directory", "pmix", "callbacks" or "none" */
} gantry_job_info;

/* Set out->size first. */
GANTRY_API gantry_status gantry_job_describe(gantry_job *job, gantry_job_info *out);

/* A group is a set of the job's ranks, given as `ranks, count`: order and repeats do not matter,
 * and members are numbered in ascending order. `NULL, GANTRY_ALL_RANKS` is the whole job.
 *
 * Only members make the calls below, and all must give the same `name` (NULL is ""). Calls that
 * differ in group or name are independent, and may run at the same time, in any order. A name may
 * be used again once its call has returned. A timeout names the ranks that were missing, and the
 * call may be repeated. */
#define GANTRY_ALL_RANKS SIZE_MAX

#define GANTRY_MAX_GATHER_BYTES 4096

/* For set-up rather than for speed: `all` gets every member's `bytes`, which are the same number on
 * each and at most GANTRY_MAX_GATHER_BYTES. With 0 bytes it is a barrier. */
GANTRY_API gantry_status gantry_job_allgather(gantry_job *job, const uint32_t *ranks, size_t count,
                                              const char *name, const void *mine, size_t bytes,
                                              gantry_deadline deadline, void *all);

/* Listens, exchanges handles through the store, and connects. opts->timeout_ms bounds the exchange
 * too. The team is independent of the job. */
GANTRY_API gantry_status gantry_job_connect_team(gantry_job *job, const uint32_t *ranks,
                                                 size_t count, const char *name,
                                                 const gantry_team_opts *opts, gantry_team **out);

GANTRY_END_DECLS

#endif
