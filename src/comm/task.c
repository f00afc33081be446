#include "comm/task.h"

#include "base/thread.h"
#include "util/clock.h"

#define CLEAN_UP_MS 5000

void gantry_cond_init(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;

    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool gantry_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock, gantry_deadline deadline)
{
    struct timespec end = gantry_timespec(deadline.ns);

    return gantry_now_ns() < deadline.ns && pthread_cond_timedwait(condition, lock, &end) == 0;
}

static void destroy_locks(struct gantry_task *task)
{
    pthread_cond_destroy(&task->changed);
    pthread_mutex_destroy(&task->lock);
}

static gantry_status run_in_context(struct gantry_task *task)
{
    const struct gantry_cuda *cuda;

    GANTRY_CHECK(gantry_cuda_load(&cuda));
    GANTRY_CHECK_CUDA(cuda->cuCtxSetCurrent(task->context));
    return task->run(task);
}

static void *task_main(void *argument)
{
    struct gantry_task *task = argument;
    gantry_status status = run_in_context(task);

    pthread_mutex_lock(&task->lock);
    task->status = status;
    snprintf(task->message, sizeof(task->message), "%s", gantry_last_error());
    task->has_run = true;
    pthread_cond_broadcast(&task->changed);
    while (!task->is_dropped)
        pthread_cond_wait(&task->changed, &task->lock);
    pthread_mutex_unlock(&task->lock);

    if (task->clean_up)
        task->clean_up(task);

    pthread_mutex_lock(&task->lock);
    bool is_orphan = task->is_orphan;

    task->has_ended = true;
    pthread_cond_broadcast(&task->changed);
    pthread_mutex_unlock(&task->lock);
    if (is_orphan) {
        destroy_locks(task);
        free(task);
    }
    return NULL;
}

gantry_status gantry_task_start(struct gantry_task *task)
{
    pthread_mutex_init(&task->lock, NULL);
    gantry_cond_init(&task->changed);
    gantry_status status = gantry_thread_start("gantry-nccl", task_main, task, &task->thread);

    if (status != GANTRY_OK)
        destroy_locks(task);
    return status;
}

gantry_status gantry_task_wait(struct gantry_task *task, gantry_deadline deadline)
{
    pthread_mutex_lock(&task->lock);
    while (!task->has_run && gantry_cond_wait(&task->changed, &task->lock, deadline))
        continue;
    bool has_run = task->has_run;

    pthread_mutex_unlock(&task->lock);
    if (!has_run)
        return GANTRY_ERR_NOT_READY;
    return task->status == GANTRY_OK ? GANTRY_OK : gantry_fail(task->status, "%s", task->message);
}

void gantry_task_drop(struct gantry_task *task)
{
    pthread_t thread = task->thread;

    pthread_mutex_lock(&task->lock);
    gantry_deadline deadline = gantry_deadline_after_ms(task->has_run ? CLEAN_UP_MS : 0);

    task->is_dropped = true;
    pthread_cond_broadcast(&task->changed);
    while (!task->has_ended && gantry_cond_wait(&task->changed, &task->lock, deadline))
        continue;
    bool is_orphan = task->is_orphan = !task->has_ended;

    pthread_mutex_unlock(&task->lock);
    if (is_orphan) {
        gantry_pin_module();
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    destroy_locks(task);
    free(task);
}
