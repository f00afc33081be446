/* The least that a program reading NVML takes. It reads each GPU's power once, prints a line, and
 * stays until its input ends. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW), *device;
    unsigned index = 0, milliwatts;

    if (!nvml)
        return 1;
    int (*init)(void) = dlsym(nvml, "nvmlInit_v2");
    int (*get_handle)(unsigned, void **) = dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2");
    int (*get_power)(void *, unsigned *) = dlsym(nvml, "nvmlDeviceGetPowerUsage");

    if (!init || !get_handle || !get_power || init() != 0)
        return 1;
    for (; get_handle(index, &device) == 0; index++)
        get_power(device, &milliwatts);
    if (index == 0)
        return 1;
    printf("%u GPUs\n", index);
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
