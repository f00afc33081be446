/* What a worker does at start-up: find its GPU, move next to it, and see how it reaches the others.
 *
 *     place_worker [GPU]      an index, a UUID, a PCI address, or cuda:N (default cuda:0) */
#include <gantry/check.h>
#include <gantry/topology.h>

static void print_memory(const gantry_item *gpu)
{
    double free_bytes;

    /* A reading that is unknown is a reason, never a zero. */
    if (gantry_item_real(gpu, GANTRY_FIELD_MEMORY_FREE_BYTES, &free_bytes) == GANTRY_OK)
        printf("%.1f GiB free\n", free_bytes / (1 << 30));
    else
        puts(gantry_last_error());
}

static gantry_status print_peers(const gantry_snapshot *snapshot, const gantry_item *gpu)
{
    for (size_t i = 0; i < gantry_snapshot_gpu_count(snapshot); i++) {
        const gantry_item *peer = gantry_snapshot_gpu(snapshot, i);
        gantry_pair pair = { .size = sizeof(pair) };

        if (peer == gpu)
            continue;
        GANTRY_CHECK(gantry_gpu_pair(gpu, peer, &pair));
        if (pair.nvlinks > 0)
            printf("GPU %zu: %d NVLinks\n", i, pair.nvlinks);
        else
            printf("GPU %zu: %s\n", i, pair.p2p_write == GANTRY_P2P_OK ? "PCIe P2P" : "no P2P");
    }
    return GANTRY_OK;
}

static gantry_status place(const gantry_snapshot *snapshot, const char *which)
{
    const gantry_item *gpu;
    const char *name;

    GANTRY_CHECK(gantry_snapshot_find(snapshot, which, &gpu));
    GANTRY_CHECK(gantry_item_text(gpu, GANTRY_FIELD_NAME, &name));
    printf("%s: ", name);
    print_memory(gpu);
    if (gantry_gpu_bind_thread(gpu) != GANTRY_OK)
        printf("not bound: %s\n", gantry_last_error());
    return print_peers(snapshot, gpu);
}

int main(int argc, char **argv)
{
    static const gantry_field fields[] = { GANTRY_FIELD_MEMORY_FREE_BYTES, GANTRY_FIELD_CPU_SET,
                                           GANTRY_FIELD_NVLINK_COUNT, GANTRY_FIELD_P2P_WRITE };
    gantry_snapshot_opts opts = { .size = sizeof(opts),
                                  .fields = fields,
                                  .field_count = sizeof(fields) / sizeof(fields[0]) };
    gantry_snapshot *snapshot = NULL;
    gantry_status status = gantry_snapshot_take(NULL, &opts, &snapshot);

    if (status == GANTRY_OK)
        status = place(snapshot, argc > 1 ? argv[1] : "cuda:0");
    if (status != GANTRY_OK)
        fprintf(stderr, "%s\n", gantry_last_error());
    gantry_snapshot_free(snapshot);
    return status != GANTRY_OK;
}
