/* A strict fake for the CUDA driver. Link fake_cuda, and call
 * test_use_fake("GANTRY_CUDA_LIBRARY", "fake_cuda") so that the library loads the same copy.
 *
 * It aborts, saying why, on what the real driver leaves undefined: a destroyed context or stream,
 * a copy outside an allocation, freeing, unmapping or unregistering memory that queued work uses.
 * Anything else gets the real error code. The CPU faults on a device address. Fresh device memory
 * is not zeroed. Work runs later, on one thread: in order within a stream, in no order otherwise.
 * Captured work is dropped.
 *
 * Read at the first cuInit:
 *   GANTRY_TEST_CUDA_DEVICES     how many GPUs the machine has, 0 to 16; default 1
 *   GANTRY_TEST_CUDA_VISIBLE     such as "2,0": the GPUs that CUDA sees, in its order
 *   GANTRY_TEST_CUDA_P2P         an island for each GPU, such as "0,0,1,1"; "none"; default one
 *   GANTRY_TEST_CUDA_UUIDS       "GPU-...,GPU-...". By default, as in the fake NVML, GPU N has
 *                                GPU-0000000N-5151-4000-8000-00000000000N
 *   GANTRY_TEST_CUDA_PCI         "0000:1a:00.0,...". By default GPU N is on bus 0x18 + 0x10 N:
 *                                0000:18:00.0, 0000:28:00.0, ...
 *   GANTRY_TEST_CUDA_ATTRIBUTES  "ATTRIBUTE=VALUE" or "ATTRIBUTE@GPU=VALUE", by number, such as
 *                                "115@1=0,132=1". A value of -1 is refused, as by an older driver.
 *                                The default is an H100 without multicast and fabric handles.
 * Read at any time:
 *   GANTRY_TEST_CUDA_VERSION     for cuDriverGetVersion; default 13000
 * Read at the first call:
 *   GANTRY_TEST_CUDA_FAIL        "FUNCTION:NTH:CODE", as for fake_cuda_fail()
 *   GANTRY_TEST_CUDA_FORBID      a sum of fake_cuda_forbid()'s flags */
#ifndef GANTRY_TESTS_FAKE_CUDA_H
#define GANTRY_TESTS_FAKE_CUDA_H

#include "vendor/cuda.h"

#include "fakes/cuda/extra_symbols.h"

/* Tests call the driver by its exported names. */
#define FAKE_CUDA_AS_PROTOTYPE(name, need, result, parameters) result name parameters;
GANTRY_CUDA_SYMBOLS(FAKE_CUDA_AS_PROTOTYPE)
FAKE_CUDA_EXTRA_SYMBOLS(FAKE_CUDA_AS_PROTOTYPE)

/* cuInit, then makes the device's primary context current, retained. Aborts on failure. */
gantry_cu_context fake_cuda_use_device(int device);

/* These play a kernel: they act at once on device or pinned memory, whatever the streams hold.
 * Aligned 8-byte words are atomic. Any other address aborts. */
void fake_cuda_read(void *to, const void *address, size_t bytes);
void fake_cuda_write(void *address, const void *from, size_t bytes);
uint64_t fake_cuda_load64(const void *address);
void fake_cuda_store64(void *address, uint64_t value);
uint64_t fake_cuda_add64(void *address, uint64_t value); /* returns the old value */

/* Whether the whole range is live device memory. */
bool fake_cuda_is_device_memory(const void *address, size_t bytes);

/* While held, no queued work runs but the helper kernel, and whoever waits for some blocks. */
void fake_cuda_hold_streams(bool held);
void fake_cuda_hold_stream(gantry_cu_stream stream, bool held);

/* While full, as when the application's kernel occupies the whole GPU, no launch starts; and a copy
 * within one GPU, which the real driver runs as a kernel, aborts. */
void fake_cuda_fill_gpu(bool full);

/* From now on, only this many blocks of a launch find room on the GPU. */
void fake_cuda_limit_blocks(unsigned blocks);

/* While held, the helper kernel stays, and makes copies but no adds: as if its fences were slow. */
void fake_cuda_hold_adds(bool held);

/* From now on, blocks say after their first turn that they were suspended this long; 0 ends it. */
void fake_cuda_preempt(uint64_t ns);

/* The copies that launched kernels have made so far. */
size_t fake_cuda_kernel_copies(void);

/* Waits until all streams are empty. */
void fake_cuda_drain(void);

/* As after a kernel's fault: queued work is dropped, and every call that needs a context gives
 * `code` (700, say). 0 ends that, which no real driver can. */
void fake_cuda_set_sticky_error(int code);

/* The `nth` call of `function` from now (1 is the next; 0 means every one) gives `code` and does
 * nothing. Code 0 disarms it. Spell out the version suffix. */
void fake_cuda_fail(const char *function, unsigned nth, int code);

/* Calls so far of `function`, or of all functions if it is NULL. */
size_t fake_cuda_calls(const char *function);

enum {
    FAKE_CUDA_PAGEABLE_COPIES = 1, /* an asynchronous copy to or from unpinned host memory */
    FAKE_CUDA_UNPINNED_WRITES = 2, /* a stream write to unpinned host memory; otherwise an error */
    FAKE_CUDA_NULL_STREAM = 4,     /* any use of a default stream, synchronous copies included */
    FAKE_CUDA_ALL_CALLS = 8,
};

/* From now on these, and no others, abort. */
void fake_cuda_forbid(unsigned flags);

/* What is alive now. */
struct fake_cuda_counts {
    size_t contexts;        /* made by cuCtxCreate_v2 */
    size_t primary_retains; /* over all devices */
    size_t streams;
    size_t queued;        /* operations that have not run yet */
    size_t allocations;   /* of cuMemAlloc_v2 */
    size_t bytes;         /* in those */
    size_t registrations; /* pinned host ranges */
    size_t handles;       /* references from cuMemCreate, retain and import */
    size_t reservations;
    size_t mappings;
};
struct fake_cuda_counts fake_cuda_live(void);

/* For fakes of libraries that sit on the driver. */

/* Counts a call of `function` and gives the code that fake_cuda_fail() set for it, or 0. */
int fake_cuda_count_call(const char *function);

/* For a call that no capture tolerates on its own thread, nor a global one on any: invalidates
 * those captures, and then gives 900. */
int fake_cuda_unsafe_call(void);

_Noreturn void fake_cuda_violation(const char *format, ...) GANTRY_PRINTF(1, 2);

#endif
