#include "support.h"

/* The tests may themselves be running under a launcher, or in a shell that is set up for one. */
static void forget_launchers(void)
{
    static const char *const names[] = {
        "GANTRY_RANK",  "GANTRY_WORLD_SIZE",    "GANTRY_JOB_ID", "GANTRY_STORE_DIR",
        "RANK",         "OMPI_COMM_WORLD_RANK", "PMI_RANK",      "PMIX_NAMESPACE",
        "SLURM_PROCID", "NCCL_HOSTID",          "NCCL_COMM_ID",  "IS_BUILDING",
    };

    for (size_t i = 0; i < GANTRY_LENGTH(names); i++)
        unsetenv(names[i]);
}

int main(int argc, char **argv)
{
    forget_launchers();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return test_job() + test_meeting() + test_cache() + test_teardown() + test_gin() + test_path() >
           0;
}
