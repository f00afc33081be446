/* The devices, as the environment describes them. */
#include "fakes/cuda/model/internal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNSTARTED,
    STARTED,
    FORKED
};

pthread_mutex_t gpu_mutex = PTHREAD_MUTEX_INITIALIZER;
struct gpu_counts gpu_counts;

static struct gpu_device machine[GPU_MAX_DEVICES];
static int visible[GPU_MAX_DEVICES], visible_count;
static atomic_int state;

static const char *variable(const char *prefix, const char *suffix)
{
    char name[64];

    snprintf(name, sizeof(name), "%s_%s", prefix, suffix);
    return getenv(name);
}

/* Where item `index` of a list with commas starts, or NULL. */
static const char *item(const char *list, int index)
{
    for (; list && index > 0; index--)
        if ((list = strchr(list, ',')))
            list++;
    return list && *list ? list : NULL;
}

static void read_uuid(const char *text, unsigned char *uuid)
{
    text += strncmp(text, "GPU-", 4) == 0 ? 4 : 0;
    for (int i = 0; i < 16; i++, text += 2) {
        text += *text == '-';
        if (sscanf(text, "%2hhx", &uuid[i]) != 1)
            gpu_violation("\"%s\" is not the rest of a UUID", text);
    }
}

static void describe(const char *prefix, int physical)
{
    struct gpu_device *device = &machine[physical];
    const char *uuid = item(variable(prefix, "UUIDS"), physical);
    const char *pci = item(variable(prefix, "PCI"), physical);
    const char *islands = variable(prefix, "P2P"), *island = item(islands, physical);

    device->physical = physical;
    if (islands)
        device->island = island && strcmp(islands, "none") != 0 ? atoi(island) : -1;
    read_uuid(uuid ? uuid : "00000000-5151-4000-8000-000000000000", device->uuid);
    if (!uuid)
        device->uuid[3] = device->uuid[15] = (unsigned char)physical;
    if (pci)
        snprintf(device->pci_bus_id, sizeof(device->pci_bus_id), "%.*s", (int)strcspn(pci, ","),
                 pci);
    else
        snprintf(device->pci_bus_id, sizeof(device->pci_bus_id), "0000:%02X:00.0",
                 (0x18 + 0x10 * physical) % 256);
}

static void read_machine(const char *prefix)
{
    const char *devices = variable(prefix, "DEVICES"), *order = variable(prefix, "VISIBLE");
    int count = devices ? atoi(devices) : 1;

    if (count < 0 || count > GPU_MAX_DEVICES)
        gpu_violation("%s_DEVICES must be 0 to %d", prefix, GPU_MAX_DEVICES);
    for (int i = 0; i < count; i++)
        describe(prefix, i);
    for (int i = 0; i < count && (!order || item(order, i)); i++) {
        int physical = order ? atoi(item(order, i)) : i;

        if (physical < 0 || physical >= count)
            break;
        visible[visible_count++] = physical;
    }
}

static void note_fork(void)
{
    atomic_store(&state, FORKED);
}

static void start(const char *prefix)
{
    GPU_LOCKED();
    if (atomic_load(&state) != UNSTARTED)
        return;
    read_machine(prefix);
    pthread_atfork(NULL, NULL, note_fork);
    if (visible_count)
        gpu_start_worker();
    atomic_store(&state, STARTED);
}

int gpu_start(const char *prefix)
{
    if (atomic_load(&state) == UNSTARTED)
        start(prefix);
    return visible_count ? gpu_check_started() : GPU_NO_DEVICE;
}

int gpu_check_started(void)
{
    return atomic_load(&state) == STARTED && visible_count ? 0 : GPU_NOT_INITIALIZED;
}

int gpu_device_count(void)
{
    return visible_count;
}

const struct gpu_device *gpu_device(int ordinal)
{
    return ordinal >= 0 && ordinal < visible_count ? &machine[visible[ordinal]] : NULL;
}

bool gpu_can_reach(int from, int to)
{
    return from == to || (machine[from].island >= 0 && machine[from].island == machine[to].island);
}

struct gpu_counts gpu_live(void)
{
    GPU_LOCKED();
    return gpu_counts;
}
