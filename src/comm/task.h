/* A vendor call that may never return, made on a thread of its own so that the wait for it can end.
 * A blocking NCCL call cannot be interrupted; a task that is given up finishes in the background.
 */
#ifndef GANTRY_COMM_TASK_H
#define GANTRY_COMM_TASK_H

#include "vendor/cuda.h"

#include <gantry/deadline.h>

#include <pthread.h>

/* The first member of a struct from malloc() that holds the call's data. */
struct gantry_task {
    gantry_cu_context context; /* current while the two functions run */
    gantry_status (*run)(struct gantry_task *task);
    void (*clean_up)(struct gantry_task *task); /* optional; follows the drop, on the same thread */

    /* The rest is the task's own, and starts as zero. */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_run, is_dropped, has_ended, is_orphan;
    gantry_status status;
    char message[512];
};

/* On failure the task is still the caller's to free. */
gantry_status gantry_task_start(struct gantry_task *task);

/* The outcome of `run`, or GANTRY_ERR_NOT_READY, with no message, if the deadline comes first. */
gantry_status gantry_task_wait(struct gantry_task *task, gantry_deadline deadline);

/* Frees the task, now or when it ends. If `run` has returned, waits a little for `clean_up`. */
void gantry_task_drop(struct gantry_task *task);

/* For waits that end at a gantry_deadline. */
void gantry_cond_init(pthread_cond_t *condition);

/* Returns false once the deadline has passed. */
bool gantry_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock, gantry_deadline deadline);

#endif
