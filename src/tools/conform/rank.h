/* What a case can ask of the process that it runs in: deadlines, verdicts and the other ranks. */
#pragma once

#include "gin_fixture/fixture.h"
#include "tools/conform/protocol.h"
#include "util/macros.h"

#include <pthread.h>

struct conform_rank {
    struct conform_settings settings;
    struct conform_command command;
    struct plugin_library plugin;
    struct plugin_api api;
    struct plugin_memory memory, host;
    char remark[128]; /* shown with a pass */
};

/* There is one a process, since the plugin's logger is given no pointer. */
extern struct conform_rank conform_self;

/* Attaches to the runner. False if this process was not started by one. */
bool conform_rank_attach(void);

/* Waits for the next command. False once there are no more. */
bool conform_rank_next_command(void);

/* Ends the command. `payload` may be NULL. */
void conform_rank_report(enum conform_report_kind kind, const void *payload, const char *text);

/* Verdicts. Any thread may give one. It then sleeps until the runner kills the process, so a
 * case has nothing to unwind, and the other ranks see no second fault. */
_Noreturn void conform_stop(enum conform_report_kind kind, const char *format, ...)
    GANTRY_PRINTF(2, 3);
#define conform_fail(...) conform_stop(CONFORM_FAILED, __VA_ARGS__)
#define conform_skip(...) conform_stop(CONFORM_GAVE_UP, __VA_ARGS__)

/* For what the tester itself needs. These fail the case rather than return an error. */
void conform_require(gantry_status status);
void *conform_allocate(size_t count, size_t size);

/* Fails the case with the thread's message, unless the status is success. */
void conform_insist(gantry_status status);

/* Calls of the plugin go between these, so that a crash or a hang is blamed on the right one. */
void conform_enter(enum conform_timeout timeout, const char *call);
gantry_plugin_result conform_leave(gantry_plugin_result result);

/* TRY gives the result, and CALL fails the case unless that is success. */
#define CONFORM_TRY(timeout, name, call) (conform_enter(timeout, name), conform_leave(call))
#define CONFORM_CALL(timeout, name, call) \
    conform_insist(gantry_plugin_status(name, CONFORM_TRY(timeout, name, call)))

/* Opens the plugin's file, and then the ABI version that the command names. */
void conform_load_plugin(void);
void conform_find_api(void);

void conform_logger(int level, unsigned long subsystems, const char *file, int line,
                    const char *format, ...) GANTRY_PRINTF(5, 6);

/* A polling loop's state. Start another whenever something has moved. */
struct conform_wait {
    enum conform_timeout timeout;
    uint64_t since_ns;
    unsigned polls;
};

struct conform_wait conform_wait_start(enum conform_timeout timeout);

/* Gives way to other processes. False once the deadline has passed. */
bool conform_pause(struct conform_wait *wait);

/* The verdict on a wait that never ended. */
_Noreturn void conform_time_out(const struct conform_wait *wait, const char *format, ...)
    GANTRY_PRINTF(2, 3);

/* Every rank's `bytes`, in rank order, through the runner and not the plugin. While it waits it
 * calls `idle`, unless that is NULL. For the main thread only. */
void conform_gather(const void *mine, size_t bytes, void *all, void (*idle)(void *), void *user);

/* In place of a gather: this process has been killed when that returns on the others. */
_Noreturn void conform_die(void);

/* A thread that may call the plugin. It has no GPU selected. */
struct conform_thread {
    void (*run)(void *argument);
    void *argument;
    pthread_t thread;
    struct conform_activity *activity;
    atomic_bool has_ended;
};

void conform_thread_start(struct conform_thread *thread, void (*run)(void *), void *argument);

/* The thread's own waits are what bound this one. */
void conform_thread_join(struct conform_thread *thread, void (*idle)(void *), void *user);
