/* As much of NCCL as a plugin sees: a version, and a logger, which keeps what it is told. */
#include "util/macros.h"
#include "vendor/nccl_plugin.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int fake_host_version;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char logs[2][16384];

int ncclGetVersion(int *version)
{
    *version = fake_host_version;
    return 0;
}

GANTRY_PRINTF(5, 6)
void fake_host_logger(int level, unsigned long subsystems, const char *file, int line,
                      const char *format, ...)
{
    char *log = logs[level == GANTRY_PLUGIN_LOG_WARN];
    va_list args;

    /* NCCL shows nothing that names no subsystem. */
    if (!subsystems || !file || line <= 0)
        return;
    pthread_mutex_lock(&lock);
    va_start(args, format);
    vsnprintf(log + strlen(log), sizeof(logs[0]) - strlen(log), format, args);
    va_end(args);
    pthread_mutex_unlock(&lock);
}

void fake_host_take_log(bool warnings, char *text, size_t size)
{
    pthread_mutex_lock(&lock);
    snprintf(text, size, "%s", logs[warnings]);
    logs[warnings][0] = '\0';
    pthread_mutex_unlock(&lock);
}
