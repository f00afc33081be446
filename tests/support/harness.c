#include "support/harness.h"

#include <gantry/library.h>

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* ThreadSanitizer would sleep for a second in each of the many processes that end with threads. */
GANTRY_API const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "atexit_sleep_ms=0";
}

void test_expect_text(const char *text, const char *words, const char *file, int line)
{
    if (text && strstr(text, words))
        return;
    print_error("%s:%d: \"%s\" lacks \"%s\"\n", file, line, text ? text : "(NULL)", words);
    _fail(file, line);
}

void test_expect_status(gantry_status found, gantry_status expected, const char *words,
                        const char *call, const char *file, int line)
{
    if (found != expected) {
        print_error("%s:%d: %s gave \"%s\", not \"%s\"; last error: %s\n", file, line, call,
                    gantry_status_string(found), gantry_status_string(expected),
                    gantry_last_error());
        _fail(file, line);
    }
    if (words)
        test_expect_text(gantry_last_error(), words, file, line);
}

pid_t test_fork(void)
{
    static const int caught_by_cmocka[] = { SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS };

    fflush(NULL);
    pid_t child = fork();

    assert_true(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        for (size_t i = 0; i < GANTRY_LENGTH(caught_by_cmocka); i++)
            signal(caught_by_cmocka[i], SIG_DFL);
    }
    return child;
}

void test_join(pid_t child)
{
    int status;

    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        fail_msg("process %d ended with: %s", (int)child, strsignal(WTERMSIG(status)));
    assert_int_equal(WEXITSTATUS(status), 0);
}

void test_run_isolated(void **state)
{
    pid_t child = test_fork();

    if (child == 0) {
        ((void (*)(void))state[0])();
        exit(0);
    }
    test_join(child);
}

const char *test_build_path(const char *relative)
{
    static _Thread_local char paths[8][PATH_MAX];
    static _Thread_local unsigned next;
    char *path = paths[next++ % GANTRY_LENGTH(paths)];
    char program[PATH_MAX];

    /* Test programs lie in BUILD/tests, so a build folder can be moved to another machine. */
    assert_non_null(realpath("/proc/self/exe", program));
    *strrchr(program, '/') = '\0';
    *strrchr(program, '/') = '\0';
    assert_true(snprintf(path, PATH_MAX, "%s/%s", program, relative) < PATH_MAX);
    return path;
}

void test_use_fake(const char *setting, const char *name)
{
    char relative[NAME_MAX];

    snprintf(relative, sizeof(relative), "tests/fakes/lib%s.so", name);
    assert_int_equal(setenv(setting, test_build_path(relative), 1), 0);
}

void *find_fake(const char *name)
{
    void *function = NULL;

    assert_ok(gantry_library_symbol(GANTRY_LIBRARY_CUDA, name, &function));
    return function;
}

size_t test_count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    size_t count = 0;

    assert_non_null(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

/* UCX lists interfaces from /sys, which has to be that host's too. */
void test_enter_host(unsigned host)
{
    char path[32];

    snprintf(path, sizeof(path), "/run/netns/host%u", host);
    int fd = open(path, O_RDONLY);

    assert_int_equal(setns(fd, CLONE_NEWNET), 0);
    assert_int_equal(unshare(CLONE_NEWNS), 0);
    assert_int_equal(mount("sysfs", "/sys", "sysfs", 0, NULL), 0);
    close(fd);
}
