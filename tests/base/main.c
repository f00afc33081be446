#include "suites.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int capture_errors(void (*action)(void), char text[static 512])
{
    FILE *file = tmpfile();
    int status;

    assert_non_null(file);
    pid_t child = test_fork();

    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        dup2(fileno(file), STDERR_FILENO);
        action();
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    rewind(file);
    text[fread(text, 1, 511, file)] = '\0';
    fclose(file);
    return status;
}

int main(void)
{
    clearenv();
    int failed = test_check() + test_loader() + test_log() + test_settings() + test_sized() +
                 test_status() + test_system();

    return failed > 0;
}
