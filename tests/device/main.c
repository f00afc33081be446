#include "device/fixture.h"

/* ThreadSanitizer would sleep for a second in each of the many processes that end with threads. */
GANTRY_API const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "atexit_sleep_ms=0";
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return run_reading_tests() + run_report_tests() + run_fault_tests() + run_lookup_tests() +
               run_topology_tests() + run_recording_tests() !=
           0;
}
