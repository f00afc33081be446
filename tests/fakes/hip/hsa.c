#include "fakes/cuda/model/model.h"
#include "fakes/hip/fake_hip.h"

#include <sys/eventfd.h>

#define PAGE_BYTES 4096
#define OUT_OF_RESOURCES 0x1008

static atomic_int users;

int hsa_status_string(int code, const char **text)
{
    *text = code == GANTRY_HSA_ERROR_INVALID_ALLOCATION ? "HSA_STATUS_ERROR_INVALID_ALLOCATION"
                                                        : "HSA_STATUS_ERROR";
    return GANTRY_HSA_SUCCESS;
}

int hsa_init(void)
{
    GPU_TRY(gpu_call(__func__));
    users++;
    return GANTRY_HSA_SUCCESS;
}

int hsa_shut_down(void)
{
    GPU_TRY(gpu_call(__func__));
    if (users-- == 0)
        gpu_violation("this would shut the runtime down under HIP");
    return GANTRY_HSA_SUCCESS;
}

/* The dma-buf spans the whole block of the allocation, and cannot be mapped. */
int hsa_amd_portable_export_dmabuf(const void *address, size_t bytes, int *fd, uint64_t *offset)
{
    uintptr_t first = (uintptr_t)address;

    GPU_TRY(gpu_call(__func__));
    if (!users)
        return GANTRY_HSA_ERROR_NOT_INITIALIZED;
    if (!address || !bytes || !fd || !offset)
        return GANTRY_HSA_ERROR_INVALID_ARGUMENT;
    if ((first | bytes) % PAGE_BYTES)
        gpu_violation("%zu bytes at %p are not whole pages", bytes, address);
    if (!gpu_is_device_memory(first, bytes))
        return GANTRY_HSA_ERROR_INVALID_ALLOCATION;
    *offset = (first - gpu_describe(first).base) / PAGE_BYTES * PAGE_BYTES;
    return (*fd = eventfd(0, EFD_CLOEXEC)) < 0 ? OUT_OF_RESOURCES : GANTRY_HSA_SUCCESS;
}
