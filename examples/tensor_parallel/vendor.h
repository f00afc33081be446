/* The few vendor calls that this example makes. Taking them from Gantry means that they come from
 * the same copies as the handles do, and that building needs no CUDA toolkit. A program that links
 * cuBLAS and NCCL can simply call them. */
#ifndef TENSOR_PARALLEL_VENDOR_H
#define TENSOR_PARALLEL_VENDOR_H

#include <gantry/comm.h>
#include <gantry/handles.h>

struct CUctx_st;

enum {
    CUBLAS_NO_TRANSPOSE = 0,
    NCCL_SUM = 0,
};

/* clang-format off */
#define VENDOR_CALLS(X) \
    X(CUDA, cuDevicePrimaryCtxRetain, (struct CUctx_st **, int)) \
    X(CUDA, cuCtxSetCurrent, (struct CUctx_st *)) \
    X(CUDA, cuMemAlloc_v2, (void **, size_t)) \
    X(CUDA, cuMemFree_v2, (void *)) \
    X(CUDA, cuMemcpy, (void *, const void *, size_t)) \
    X(CUDA, cuStreamCreate, (struct CUstream_st **, unsigned)) \
    X(CUDA, cuStreamSynchronize, (struct CUstream_st *)) \
    X(CUBLAS, cublasSgemm_v2, \
      (struct cublasContext *, int, int, int, int, int, const float *, const float *, int, \
       const float *, int, const float *, float *, int)) \
    X(NCCL, ncclAllReduce, \
      (const void *, void *, size_t, int, int, struct ncclComm *, struct CUstream_st *))
/* clang-format on */

#define AS_MEMBER(library, name, parameters) int(*name) parameters;
extern struct vendor {
    VENDOR_CALLS(AS_MEMBER)
} vendor;

gantry_status vendor_load(void);

#endif
