#include "abi/cuda/compare.hpp"

#include "fakes/cuda/extra_symbols.h"
#include "vendor/cuda.h"

#include <cudaTypedefs.h>

// The driver exports it for good, but the header declares only the latest version.
extern "C" std::remove_pointer_t<PFN_cuCtxCreate_v3020> cuCtxCreate_v2;

static void compare_structs()
{
    SAME_MEMBER(gantry_cu_uuid, bytes, CUuuid, bytes);
    SAME_MEMBER(gantry_cu_location, type, CUmemLocation, type);
    SAME_MEMBER(gantry_cu_location, id, CUmemLocation, id);
    SAME_MEMBER(gantry_cu_access, location, CUmemAccessDesc, location);
    SAME_MEMBER(gantry_cu_access, flags, CUmemAccessDesc, flags);

    using properties = gantry_cu_allocation_properties;
    SAME_MEMBER(properties, type, CUmemAllocationProp, type);
    SAME_MEMBER(properties, requested_handle_types, CUmemAllocationProp, requestedHandleTypes);
    SAME_MEMBER(properties, location, CUmemAllocationProp, location);
    SAME_MEMBER(properties, win32_metadata, CUmemAllocationProp, win32HandleMetaData);
    SAME_MEMBER(properties, compression_type, CUmemAllocationProp, allocFlags.compressionType);
    SAME_MEMBER(properties, gpu_direct_rdma_capable, CUmemAllocationProp,
                allocFlags.gpuDirectRDMACapable);
    SAME_MEMBER(properties, usage, CUmemAllocationProp, allocFlags.usage);

    using copy = gantry_cu_copy_2d;
    SAME_MEMBER(copy, source.x, CUDA_MEMCPY2D, srcXInBytes);
    SAME_MEMBER(copy, source.y, CUDA_MEMCPY2D, srcY);
    SAME_MEMBER(copy, source.type, CUDA_MEMCPY2D, srcMemoryType);
    SAME_MEMBER(copy, source.host, CUDA_MEMCPY2D, srcHost);
    SAME_MEMBER(copy, source.device, CUDA_MEMCPY2D, srcDevice);
    SAME_MEMBER(copy, source.pitch, CUDA_MEMCPY2D, srcPitch);
    SAME_MEMBER(copy, target.x, CUDA_MEMCPY2D, dstXInBytes);
    SAME_MEMBER(copy, target.y, CUDA_MEMCPY2D, dstY);
    SAME_MEMBER(copy, target.type, CUDA_MEMCPY2D, dstMemoryType);
    SAME_MEMBER(copy, target.host, CUDA_MEMCPY2D, dstHost);
    SAME_MEMBER(copy, target.device, CUDA_MEMCPY2D, dstDevice);
    SAME_MEMBER(copy, target.pitch, CUDA_MEMCPY2D, dstPitch);
    SAME_MEMBER(copy, width, CUDA_MEMCPY2D, WidthInBytes);
    SAME_MEMBER(copy, height, CUDA_MEMCPY2D, Height);

    SAME_MEMBER(gantry_cu_write, operation, CUstreamBatchMemOpParams, writeValue.operation);
    SAME_MEMBER(gantry_cu_write, address, CUstreamBatchMemOpParams, writeValue.address);
    SAME_MEMBER(gantry_cu_write, value, CUstreamBatchMemOpParams, writeValue.value64);
    SAME_MEMBER(gantry_cu_write, flags, CUstreamBatchMemOpParams, writeValue.flags);
    SAME_MEMBER(gantry_cu_write, alias, CUstreamBatchMemOpParams, writeValue.alias);
}

int main()
{
    GANTRY_CUDA_SYMBOLS(SAME_CALL)
    FAKE_CUDA_EXTRA_SYMBOLS(SAME_CALL)
#include "cuda_constants.inc"
    compare_structs();
    return failures != 0;
}
