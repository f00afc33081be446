/* The version calls of several vendors, each answering in its own format. */
#include <stdio.h>
#include <stdlib.h>

static int nvml_users;

int cudaRuntimeGetVersion(int *out)
{
    *out = 13000;
    return 0;
}

int ncclGetVersion(int *out)
{
    *out = 22809;
    return 0;
}

int hipRuntimeGetVersion(int *out)
{
    *out = 60443482;
    return 0;
}

const char *ucp_get_version_string(void)
{
    return "1.13.1";
}

const char *PMIx_Get_version(void)
{
    return "OpenPMIx 5.0.2rc1 (PMIx Standard: 4.2, Stable ABI: 0.0, Provisional ABI: 0.0)";
}

int nvmlInit_v2(void)
{
    nvml_users++;
    return 0;
}

int nvmlShutdown(void)
{
    nvml_users--;
    return 0;
}

int nvmlSystemGetNVMLVersion(char *out, unsigned size)
{
    snprintf(out, size, "13.580.65.06");
    return nvml_users ? 0 : 1;
}

__attribute__((destructor)) static void check_balance(void)
{
    if (nvml_users)
        abort();
}
