/* Whatever loads as a recording can be searched, and written as one that loads again. */
#include "fuzz/fuzz.h"

#include <gantry/recording.h>
#include <gantry/topology.h>

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    gantry_pair pair = { .size = sizeof(pair) };
    gantry_snapshot *first, *second;
    const gantry_item *gpu;
    char *json;

    if (gantry_snapshot_from_json((const char *)data, bytes, &first) != GANTRY_OK) {
        fuzz_assert(gantry_last_error()[0] != '\0');
        return 0;
    }
    gantry_gpu_pair(gantry_snapshot_gpu(first, 0), gantry_snapshot_gpu(first, 1), &pair);
    gantry_snapshot_find(first, "MIG-GPU-1/0/0", &gpu);
    gantry_snapshot_find(first, "cuda:1", &gpu);
    fuzz_assert(gantry_snapshot_to_json(first, &json) == GANTRY_OK);
    fuzz_assert(gantry_snapshot_from_json(json, strlen(json), &second) == GANTRY_OK);
    fuzz_assert(gantry_snapshot_gpu_count(first) == gantry_snapshot_gpu_count(second));
    free(json);
    gantry_snapshot_free(first);
    gantry_snapshot_free(second);
    return 0;
}
