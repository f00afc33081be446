/* usage: test_rma [--real-gpu] [GROUP [GLOB]], where a leading ^ excludes the GLOB. */
#include "rma/ranks.h"

#include "vendor/cuda.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(void);
} groups[] = {
    { "contract", run_contract_tests },
    { "model", run_model_tests },
    { "team", run_team_tests },
    { "refusal", run_refusal_tests },
    { "fault", run_fault_tests },
    { "gpu", run_gpu_tests },
    { "limits", run_limit_tests },
    { "tcp", run_tcp_tests },
    { "connect", run_connect_tests },
    { "staging", run_staging_tests },
    { "wakeup", run_wakeup_tests },
    { "list", run_list_tests },
    { "stream", run_stream_tests },
    { "liveness", run_liveness_tests },
    { "suspension", run_suspension_tests },
    { "mapping", run_mapping_tests },
    { "signals", run_signal_tests },
};

/* Asked in a child, since ranks cannot be forked from a process that has started CUDA. */
static bool has_gpu(void)
{
    const struct gantry_cuda *cuda;
    int status = 1;
    pid_t child = fork();

    if (child == 0)
        _exit(gantry_cuda_start(&cuda) != GANTRY_OK);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    int failed = 0, ran = 0;

    if ((on_real_gpu = argc > 1 && strcmp(argv[1], "--real-gpu") == 0)) {
        argc--;
        argv++;
        if (!has_gpu())
            return TEST_EXIT_SKIPPED;
    }
    if (argc > 2 && argv[2][0] == '^')
        cmocka_set_skip_filter(argv[2] + 1);
    else if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    for (size_t i = 0; i < GANTRY_LENGTH(groups); i++) {
        if (argc == 1 || strcmp(argv[1], groups[i].name) == 0) {
            failed += groups[i].run();
            ran++;
        }
    }
    return failed > 0 || ran == 0;
}
