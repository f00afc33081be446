#include "fakes/nccl/internal.h"

#include "util/clock.h"

#include <pthread.h>
#include <string.h>

static _Atomic(const char *) stalled_function, latest_warning = "";
static atomic_int stalled_device, init_failures[MAX_RANKS];
static atomic_bool is_exiting;
static pthread_once_t exit_watch = PTHREAD_ONCE_INIT;

static void note_exit(void)
{
    is_exiting = true;
}

static void watch_exit(void)
{
    atexit(note_exit);
}

int nccl_enter(const char *function)
{
    pthread_once(&exit_watch, watch_exit);
    if (is_exiting)
        fake_cuda_violation("%s is called during exit", function);
    int code = fake_cuda_count_call(function);

    return code ? nccl_warn(code, "a simulated failure") : 0;
}

int nccl_warn(int code, const char *text)
{
    latest_warning = text;
    return code;
}

int nccl_version(void)
{
    const char *text = getenv("GANTRY_TEST_NCCL_VERSION");

    return text ? (int)strtol(text, NULL, 10) : GANTRY_NCCL_VERSION(2, 30, 7);
}

void nccl_nap(void)
{
    gantry_sleep_ns(500 * GANTRY_NS_PER_US);
}

void fake_nccl_stall(const char *function, int device)
{
    stalled_device = device;
    stalled_function = function;
}

void nccl_wait_if_stalled(const char *function, int device)
{
    for (const char *stalled; (stalled = stalled_function); nccl_nap()) {
        if (strcmp(stalled, function) != 0 || (stalled_device >= 0 && stalled_device != device))
            return;
    }
}

void fake_nccl_fail_init(int device, int code)
{
    init_failures[device] = code;
}

int nccl_take_init_failure(int device)
{
    return atomic_exchange(&init_failures[device], 0);
}

void fake_nccl_set_captured(struct ncclComm *comm, bool is_captured)
{
    comm->is_captured = is_captured;
}

void fake_nccl_set_async_error(struct ncclComm *comm, int code)
{
    comm->async_error = code;
}

int ncclGetVersion(int *out)
{
    ENTER();
    *out = nccl_version();
    return 0;
}

const char *ncclGetLastError(struct ncclComm *comm)
{
    (void)comm;
    return latest_warning;
}

const char *ncclGetErrorString(int code)
{
    static const char *const names[] = {
        "no error",         "unhandled cuda error", "unhandled system error", "internal error",
        "invalid argument", "invalid usage",        "remote process exited",  "in progress",
    };

    return (size_t)code < GANTRY_LENGTH(names) ? names[code] : "unknown result code";
}
