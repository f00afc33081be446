/* The NUMA node and the CPUs nearest a GPU: from the driver, else from sysfs. */
#include "device/read/reader.h"

#include "util/text.h"

#include <hwloc.h>

#define MASK_WORDS 128 /* 8192 CPUs, the most that Linux has */

/* Gives NULL unless the driver has no answer to give, and sysfs has one. */
static const char *ask_sysfs(const struct gantry_reader *reader, int code, const char *file,
                             char *text, size_t size)
{
    const char *address = gantry_item_text_or(reader->item, GANTRY_FIELD_PCI_BUS_ID, NULL);
    char path[96];

    if (!address || !(gantry_wants_older(code) || code == GANTRY_NVML_ERROR_NOT_FOUND))
        return NULL;
    snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/%s", address, file);
    return gantry_read_file(path, text, size) ? gantry_text_trim(text) : NULL;
}

/* A mask with no bit, or with every bit, says nothing. */
static int check_mask(int code, const unsigned long *mask)
{
    bool has_bit = false;

    for (size_t i = 0; i < MASK_WORDS; i++)
        has_bit |= mask[i] != 0;
    if (code == GANTRY_NVML_SUCCESS && (!has_bit || mask[MASK_WORDS - 1] == ~0UL))
        return GANTRY_NVML_ERROR_NOT_FOUND;
    return code;
}

static void read_numa_node(struct gantry_reader *reader)
{
    unsigned long mask[MASK_WORDS] = { 0 };
    int code = GANTRY_ASK(reader, nvmlDeviceGetMemoryAffinity, MASK_WORDS, mask,
                          GANTRY_NVML_AFFINITY_SCOPE_NODE);
    char buffer[32];
    uint64_t node = 0;

    code = check_mask(code, mask);
    while (code == GANTRY_NVML_SUCCESS && !(mask[node / 64] >> (node % 64) & 1))
        node++;
    const char *text = ask_sysfs(reader, code, "numa_node", buffer, sizeof(buffer));

    if (text && gantry_text_to_uint(text, &node))
        code = GANTRY_NVML_SUCCESS;
    gantry_put_u64(reader, GANTRY_FIELD_NUMA_NODE, code, node);
}

static void put_mask(struct gantry_reader *reader, const unsigned long *mask)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    char *text = NULL;

    if (cpus && hwloc_bitmap_from_ulongs(cpus, MASK_WORDS, mask) == 0 &&
        hwloc_bitmap_list_asprintf(&text, cpus) >= 0)
        gantry_put_text(reader, GANTRY_FIELD_CPU_SET, GANTRY_NVML_SUCCESS, text);
    else
        gantry_put_status(reader, GANTRY_FIELD_CPU_SET, GANTRY_ERR_NO_MEMORY);
    free(text);
    hwloc_bitmap_free(cpus);
}

static void read_cpu_set(struct gantry_reader *reader)
{
    unsigned long mask[MASK_WORDS] = { 0 };
    int code = GANTRY_ASK(reader, nvmlDeviceGetCpuAffinityWithinScope, MASK_WORDS, mask,
                          GANTRY_NVML_AFFINITY_SCOPE_NODE);
    char buffer[4096];

    if (gantry_wants_older(code))
        code =
            gantry_older_code(code, GANTRY_ASK(reader, nvmlDeviceGetCpuAffinity, MASK_WORDS, mask));
    code = check_mask(code, mask);
    const char *text = ask_sysfs(reader, code, "local_cpulist", buffer, sizeof(buffer));

    if (text)
        gantry_put_text(reader, GANTRY_FIELD_CPU_SET, GANTRY_NVML_SUCCESS, text);
    else if (code == GANTRY_NVML_SUCCESS)
        put_mask(reader, mask);
    else
        gantry_put_status(reader, GANTRY_FIELD_CPU_SET, gantry_status_of_code(code));
}

void gantry_read_placement(struct gantry_reader *reader)
{
    if (gantry_needs(reader, GANTRY_FIELD_NUMA_NODE))
        read_numa_node(reader);
    if (gantry_needs(reader, GANTRY_FIELD_CPU_SET))
        read_cpu_set(reader);
}
