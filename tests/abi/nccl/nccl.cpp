#include "abi/cuda/compare.hpp"

#include "vendor/nccl.h"

#include <nccl.h>
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 7)
#include <nccl_device.h>
#endif

#include <gantry/communicator.h>

// The optional functions are absent from some headers, and take structs that differ by version.
#define SAME_IF_REQUIRED(name, need, result, parameters) SAME_IF_##need(name, result, parameters)
#define SAME_IF_GANTRY_OPTIONAL(name, result, parameters)
#define SAME_IF_GANTRY_REQUIRED(name, result, parameters) SAME_CALL(name, true, result, parameters)

// We only pass the caller's configuration on.
template <> constexpr bool alike<void, ncclConfig_t>()
{
    return true;
}

static void compare_basics()
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;

    GANTRY_NCCL_SYMBOLS(SAME_IF_REQUIRED)
    SAME_VALUE(GANTRY_NCCL_VERSION(NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH), NCCL_VERSION_CODE);
    SAME_VALUE(GANTRY_NCCL_MAGIC, config.magic);
    SAME_MEMBER(gantry_nccl_stamp, size, ncclConfig_t, size);
    SAME_MEMBER(gantry_nccl_stamp, magic, ncclConfig_t, magic);
    SAME_MEMBER(gantry_nccl_stamp, version, ncclConfig_t, version);
    SAME_VALUE(GANTRY_NCCL_SUCCESS, ncclSuccess);
    SAME_VALUE(GANTRY_NCCL_UNHANDLED_CUDA_ERROR, ncclUnhandledCudaError);
    SAME_VALUE(GANTRY_NCCL_SYSTEM_ERROR, ncclSystemError);
    SAME_VALUE(GANTRY_NCCL_INTERNAL_ERROR, ncclInternalError);
    SAME_VALUE(GANTRY_NCCL_INVALID_ARGUMENT, ncclInvalidArgument);
    SAME_VALUE(GANTRY_NCCL_INVALID_USAGE, ncclInvalidUsage);
    SAME_VALUE(GANTRY_NCCL_REMOTE_ERROR, ncclRemoteError);
    SAME_VALUE(GANTRY_NCCL_IN_PROGRESS, ncclInProgress);
}

static void compare_gin()
{
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 29, 0)
    using ours = gantry_nccl_properties;
    using theirs = ncclCommProperties_t;

    expect(sizeof(ours) >= sizeof(theirs), "the size of the properties");
    SAME_MEMBER(ours, has_device_api, theirs, deviceApiSupport);
    SAME_VALUE(GANTRY_GIN_PROXY, NCCL_GIN_TYPE_PROXY);
    SAME_VALUE(GANTRY_GIN_GDAKI, NCCL_GIN_TYPE_GDAKI);
#if NCCL_VERSION_CODE <= NCCL_VERSION(2, 29, 3)
    SAME_MEMBER(ours, gin_type_2_29_3, theirs, ginType);
#else
    SAME_MEMBER(ours, gin_type, theirs, ginType);
    SAME_MEMBER(ours, railed_gin_type, theirs, railedGinType);
#endif
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 32, 0)
    SAME_VALUE(GANTRY_GIN_GPI, NCCL_GIN_TYPE_GPI);
    SAME_VALUE(GANTRY_GIN_EFA_GDA, NCCL_GIN_TYPE_EFA_GDA);
#endif
#elif NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 7)
    using wanted = gantry_nccl_requirements_2_28;
    using made = gantry_nccl_device_comm_2_28;

    expect(alike<wanted, ncclDevCommRequirements>(), "the size of the requirements");
    SAME_MEMBER(wanted, gin_force_enable, ncclDevCommRequirements, ginForceEnable);
    SAME_MEMBER(wanted, gin_context_count, ncclDevCommRequirements, ginContextCount);
    SAME_MEMBER(wanted, gin_signal_count, ncclDevCommRequirements, ginSignalCount);
    expect(alike<made, ncclDevComm>(), "the size of a device communicator");
    SAME_MEMBER(made, gin_context_count, ncclDevComm, ginContextCount);
    SAME_MEMBER(made, gin_types, ncclDevComm, ginTypes);
#endif
}

int main()
{
    compare_basics();
    compare_gin();
    return failures != 0;
}
