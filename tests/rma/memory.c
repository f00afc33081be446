#include "rma/ranks.h"

#include "fakes/cuda/fake_cuda.h"
#include "util/clock.h"
#include "util/random.h"

#include <sched.h>
#include <string.h>

#define SEGMENT (2 * MIB)
#define MAX_ZEROED_BYTES (64 * MIB)
#define INTO_SEGMENT (SEGMENT - 4096) /* where a GPU_SEGMENTS region starts */

bool on_real_gpu;
static _Thread_local const struct gantry_cuda *cuda;
static _Thread_local gantry_cu_stream stream;
static _Thread_local int device;

void no_helper(uint32_t rank)
{
    setenv("GANTRY_GPU_HELPER", "no", 1);
}

void start_gpu(uint32_t rank)
{
    gantry_cu_context context;
    int count;

    assert_ok(gantry_cuda_start(&cuda));
    assert_cuda(cuda->cuDeviceGetCount(&count));
    device = (int)rank % count;
    assert_cuda(cuda->cuDevicePrimaryCtxRetain(&context, device));
    assert_cuda(cuda->cuCtxSetCurrent(context));
    if (on_real_gpu)
        assert_cuda(cuda->cuStreamCreateWithPriority(&stream, GANTRY_CU_STREAM_NON_BLOCKING, 0));
    else
        FAKE(fake_cuda_forbid,
             FAKE_CUDA_PAGEABLE_COPIES | FAKE_CUDA_UNPINNED_WRITES | FAKE_CUDA_NULL_STREAM);
}

static size_t span_of(size_t bytes)
{
    return (INTO_SEGMENT + bytes + SEGMENT - 1) / SEGMENT * SEGMENT;
}

static char *map_segments(size_t bytes)
{
    const struct gantry_cu_allocation_properties properties = {
        GANTRY_CU_MEM_ALLOCATION_TYPE_PINNED,
        GANTRY_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        { GANTRY_CU_MEM_LOCATION_TYPE_DEVICE, device },
    };
    const struct gantry_cu_access access = { properties.location,
                                             GANTRY_CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
    gantry_cu_allocation handle;
    gantry_cu_pointer start;

    assert_cuda(cuda->cuMemAddressReserve(&start, span_of(bytes), 0, 0, 0));
    for (size_t offset = 0; offset < span_of(bytes); offset += SEGMENT) {
        assert_cuda(cuda->cuMemCreate(&handle, SEGMENT, &properties, 0));
        assert_cuda(cuda->cuMemMap(start + offset, SEGMENT, 0, handle, 0));
        assert_cuda(cuda->cuMemRelease(handle));
        assert_cuda(cuda->cuMemSetAccess(start + offset, SEGMENT, &access, 1));
    }
    return (char *)(uintptr_t)start + INTO_SEGMENT;
}

static void unmap_segments(const char *base, size_t bytes)
{
    gantry_cu_pointer start = (uintptr_t)base - INTO_SEGMENT;

    for (size_t offset = 0; offset < span_of(bytes); offset += SEGMENT)
        assert_cuda(cuda->cuMemUnmap(start + offset, SEGMENT));
    assert_cuda(cuda->cuMemAddressFree(start, span_of(bytes)));
}

struct region region_open(struct rank *me, enum flavour flavour, size_t bytes)
{
    struct region region = { flavour, .bytes = bytes };
    gantry_window_opts opts = { sizeof(opts), .device = device };
    gantry_cu_pointer address;

    if (flavour == HOST_HEAP) {
        region.base = malloc(bytes);
    } else if (flavour == GPU_PLAIN) {
        assert_cuda(cuda->cuMemAlloc_v2(&address, bytes));
        region.base = (char *)(uintptr_t)address;
    } else if (flavour == GPU_SEGMENTS) {
        region.base = map_segments(bytes);
    }
    if (region.base) {
        if (bytes <= MAX_ZEROED_BYTES)
            region_fill(&region, 0, bytes, 0);
        assert_ok(gantry_window_register(me->team, region.base, bytes, NULL, &region.window));
        return region;
    }
    opts.memory = flavour == HOST_ALLOCATED ? GANTRY_MEMORY_HOST : GANTRY_MEMORY_CUDA;
    opts.flags = flavour == GPU_NEVER_RESET ? GANTRY_WINDOW_NEVER_RESET | GANTRY_WINDOW_STAGED : 0;
    assert_ok(gantry_window_allocate(me->team, bytes, &opts, &region.window));
    region.base = gantry_window_base(region.window);
    return region;
}

void region_close(struct region *region)
{
    gantry_window_close(region->window);
    if (region->flavour == HOST_HEAP)
        free(region->base);
    else if (region->flavour == GPU_PLAIN)
        assert_cuda(cuda->cuMemFree_v2((uintptr_t)region->base));
    else if (region->flavour == GPU_SEGMENTS)
        unmap_segments(region->base, region->bytes);
}

static void copy_on_gpu(void *to, const void *from, size_t bytes)
{
    assert_cuda(cuda->cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, stream));
    assert_cuda(cuda->cuStreamSynchronize(stream));
}

void region_write(const struct region *region, size_t offset, const void *data, size_t bytes)
{
    if (region->flavour < HOST_FLAVOURS)
        memcpy(region->base + offset, data, bytes);
    else if (on_real_gpu)
        copy_on_gpu(region->base + offset, data, bytes);
    else if (bytes > 0)
        FAKE(fake_cuda_write, region->base + offset, data, bytes);
}

void region_read(const struct region *region, size_t offset, void *data, size_t bytes)
{
    if (region->flavour < HOST_FLAVOURS)
        memcpy(data, region->base + offset, bytes);
    else if (on_real_gpu)
        copy_on_gpu(data, region->base + offset, bytes);
    else if (bytes > 0)
        FAKE(fake_cuda_read, data, region->base + offset, bytes);
}

uint64_t region_word(const struct region *region, size_t offset)
{
    uint64_t word;

    if (region->flavour < HOST_FLAVOURS)
        return atomic_load((_Atomic uint64_t *)(region->base + offset));
    region_read(region, offset, &word, sizeof(word));
    return word;
}

void region_spin_until(const struct region *region, size_t offset, uint64_t at_least)
{
    for (gantry_deadline deadline = SOON; region_word(region, offset) < at_least; sched_yield())
        assert_true(gantry_deadline_left_ms(deadline) > 0);
}

/* One odd block, repeated: quick to make, and a misplaced fragment still shows. */
void make_pattern(void *data, size_t bytes, uint64_t seed)
{
    uint64_t block[512] = { 0 }, state = seed;
    const size_t period = sizeof(block) - 3;

    for (size_t i = 0; seed != 0 && i < GANTRY_LENGTH(block) && i * 8 < bytes; i++)
        block[i] = gantry_random_next(&state);
    for (size_t done = 0; done < bytes; done += period)
        memcpy((char *)data + done, block, GANTRY_MIN(period, bytes - done));
}

void region_fill(const struct region *region, size_t offset, size_t bytes, uint64_t seed)
{
    char *data = malloc(bytes + 1);

    assert_non_null(data);
    make_pattern(data, bytes, seed);
    region_write(region, offset, data, bytes);
    free(data);
}

void region_expect(const struct region *region, size_t offset, size_t bytes, uint64_t seed)
{
    unsigned char *found = malloc(2 * bytes + 1), *expected = found + bytes;
    size_t same = 0;

    assert_non_null(found);
    region_read(region, offset, found, bytes);
    make_pattern(expected, bytes, seed);
    if (memcmp(found, expected, bytes) != 0) {
        while (found[same] == expected[same])
            same++;
        fail_msg("flavour %d: byte %zu of %zu at offset %zu is %#x, not %#x", region->flavour, same,
                 bytes, offset, found[same], expected[same]);
    }
    free(found);
}
