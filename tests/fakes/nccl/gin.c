#include "fakes/nccl/internal.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define GIN_PROXY 2

static int gin_type(void)
{
    const char *chosen = getenv("GANTRY_TEST_NCCL_GIN");
    int version = nccl_version();
    const char *list = getenv(version < GANTRY_NCCL_VERSION(2, 29, 7)   ? "NCCL_NET_PLUGIN"
                              : version < GANTRY_NCCL_VERSION(2, 30, 7) ? "NCCL_GIN_PLUGIN"
                                                                        : "NCCL_RMA_PLUGIN");
    char entries[PATH_MAX], *rest = entries;

    if (chosen)
        return (int)strtol(chosen, NULL, 10);
    snprintf(entries, sizeof(entries), "%s", list ? list : "");
    for (const char *entry; (entry = strsep(&rest, ","));) {
        if (access(entry, R_OK) == 0)
            return GIN_PROXY;
    }
    return 0;
}

int ncclCommQueryProperties(struct ncclComm *comm, struct gantry_nccl_properties *out)
{
    ENTER();
    if (nccl_version() < GANTRY_NCCL_VERSION(2, 29, 0))
        fake_cuda_violation("NCCL %d has no ncclCommQueryProperties", nccl_version());
    if (out->stamp.magic != GANTRY_NCCL_MAGIC || (int)out->stamp.version > nccl_version())
        return GANTRY_NCCL_INVALID_USAGE;
    nccl_begin(comm);
    nccl_wait_if_stalled(__func__, comm->device);
    out->rank = comm->rank;
    out->rank_count = comm->rank_count;
    out->cuda_device = out->nvml_device = comm->device;
    out->has_device_api = true;
    if (out->stamp.version <= GANTRY_NCCL_VERSION(2, 29, 3))
        out->gin_type_2_29_3 = (uint8_t)gin_type();
    else
        out->gin_type = out->railed_gin_type = gin_type();
    nccl_end(comm);
    return 0;
}

int ncclDevCommCreate(struct ncclComm *comm, const void *requirements, void *device_comm)
{
    const struct gantry_nccl_requirements_2_28 *wanted = requirements;
    struct gantry_nccl_device_comm_2_28 *out = device_comm;

    ENTER();
    if (nccl_version() < GANTRY_NCCL_VERSION(2, 28, 7) ||
        nccl_version() >= GANTRY_NCCL_VERSION(2, 29, 0))
        fake_cuda_violation("NCCL %d lays device communicators out otherwise", nccl_version());
    nccl_begin(comm);
    nccl_wait_if_stalled(__func__, comm->device);
    nccl_end(comm);
    bool wants_gin = wanted->gin_force_enable || wanted->gin_signal_count;

    if (wants_gin && gin_type() == 0)
        return nccl_warn(GANTRY_NCCL_INVALID_USAGE, "GIN not supported.");
    *out = (struct gantry_nccl_device_comm_2_28){ .gin_context_count = wants_gin };
    out->gin_types[0] = wants_gin ? (uint8_t)gin_type() : 0;
    return 0;
}

int ncclDevCommDestroy(struct ncclComm *comm, const void *device_comm)
{
    ENTER();
    nccl_check(comm);
    return device_comm ? 0 : GANTRY_NCCL_INVALID_ARGUMENT;
}
