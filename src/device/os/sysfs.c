#include "device/os/sysfs.h"

#include "base/settings.h"
#include "device/os/file.h"
#include "device/snapshot/pci_address.h"
#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NVIDIA_VENDOR_ID 0x10de
#define TEXT_BYTES 128

typedef void visit_fn(gantry_item *host, const char *path, const char *name);

static int is_entry(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Visits the entries of a folder, in the order of their names. */
static gantry_status walk(const char *parent, const char *folder, visit_fn *visit,
                          gantry_item *host)
{
    struct dirent **entries;
    char path[PATH_MAX] = "";

    gantry_text_append(path, sizeof(path), "%s/%s", parent, folder);
    size_t length = strlen(path);
    int count = scandir(path, &entries, is_entry, alphasort);

    if (count < 0)
        return gantry_dev_status_of_errno();
    for (int i = 0; i < count; i++) {
        path[length] = '\0';
        gantry_text_append(path, sizeof(path), "/%s", entries[i]->d_name);
        visit(host, path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return GANTRY_OK;
}

static void fill_list(gantry_item *host, gantry_field list, const char *folder, visit_fn *visit)
{
    gantry_dev_set_status(host, list, GANTRY_OK);
    gantry_status status = walk(gantry_setting_text(GANTRY_SETTING_SYSROOT), folder, visit, host);

    /* A kernel with no such bus or class has no such devices. */
    if (status != GANTRY_OK && status != GANTRY_ERR_NOT_FOUND)
        gantry_dev_set_status(host, list, status);
}

/* "" if it cannot be read. */
static const char *text_of(const char *folder, const char *file, char text[static TEXT_BYTES])
{
    char path[PATH_MAX] = "";

    gantry_text_append(path, sizeof(path), "%s/%s", folder, file);
    return gantry_dev_read_file(path, text, TEXT_BYTES) ? gantry_text_trim(text) : "";
}

/* The number that the file starts with; -1 if there is none. */
static int64_t number_of(const char *folder, const char *file, int base)
{
    char text[TEXT_BYTES], *end;
    const char *start = text_of(folder, file, text);
    long long number = strtoll(start, &end, base);

    return end > start ? number : -1;
}

/* The last part of where a link leads; "" if there is no link. */
static const char *target_of(const char *folder, const char *link, char text[static PATH_MAX])
{
    char path[PATH_MAX] = "";

    gantry_text_append(path, sizeof(path), "%s/%s", folder, link);
    ssize_t length = readlink(path, text, PATH_MAX - 1);

    text[GANTRY_MAX(length, 0)] = '\0';
    return basename(text);
}

static void set_number(gantry_item *item, gantry_field field, int64_t number)
{
    if (number >= 0)
        gantry_dev_set_int(item, field, number);
    else
        gantry_dev_set_status(item, field, GANTRY_ERR_NOT_SUPPORTED);
}

static void set_text(gantry_item *item, gantry_field field, const char *text)
{
    if (text[0])
        gantry_dev_set_text(item, field, text);
    else
        gantry_dev_set_status(item, field, GANTRY_ERR_NOT_SUPPORTED);
}

/* These files are the kernel's own copies, so reading them wakes no device. */
static void add_pci_device(gantry_item *host, const char *path, const char *name)
{
    static const int64_t classes[] = { [GANTRY_PCI_CLASS_VGA] = 0x0300,
                                       [GANTRY_PCI_CLASS_3D] = 0x0302,
                                       [GANTRY_PCI_CLASS_NVSWITCH] = 0x0680 };
    char target[PATH_MAX];
    size_t class = 0;
    gantry_item *item;

    /* A virtual function is part of a GPU that has an entry of its own. */
    if (number_of(path, "vendor", 16) != NVIDIA_VENDOR_ID || target_of(path, "physfn", target)[0])
        return;
    int64_t code = number_of(path, "class", 16) / 0x100, device = number_of(path, "device", 16);

    while (class < GANTRY_LENGTH(classes) && classes[class] != code)
        class ++;
    if (class == GANTRY_LENGTH(classes) ||
        !(item = gantry_dev_append(host, GANTRY_FIELD_PCI_DEVICES)))
        return;
    gantry_dev_set_text(item, GANTRY_FIELD_PCI_BUS_ID, name);
    set_number(item, GANTRY_FIELD_PCI_DEVICE_ID,
               device < 0 ? -1 : (device & 0xffff) << 16 | NVIDIA_VENDOR_ID);
    gantry_dev_set_int(item, GANTRY_FIELD_PCI_CLASS, (int64_t) class);
    gantry_dev_set_text(item, GANTRY_FIELD_KERNEL_DRIVER, target_of(path, "driver", target));
}

void gantry_dev_read_pci_devices(gantry_item *host)
{
    fill_list(host, GANTRY_FIELD_PCI_DEVICES, "sys/bus/pci/devices", add_pci_device);
}

/* The files hold InfiniBand's own numbers, as in "4: ACTIVE". */
static int64_t state_of_port(const char *path)
{
    enum {
        DOWN = 1,
        ACTIVE = 4,
        PHYSICALLY_DISABLED = 3
    };
    int64_t state = number_of(path, "state", 10);

    if (state == DOWN)
        return number_of(path, "phys_state", 10) == PHYSICALLY_DISABLED ? GANTRY_PORT_DISABLED
                                                                        : GANTRY_PORT_DOWN;
    return state >= ACTIVE ? GANTRY_PORT_ACTIVE : state > DOWN ? GANTRY_PORT_INITIALIZING : -1;
}

static void add_port(gantry_item *host, const char *path, const char *number)
{
    char adapter[PATH_MAX], target[PATH_MAX], text[TEXT_BYTES];
    struct dev_pci_address address;
    gantry_item *port;

    errno = 0;
    int64_t state = state_of_port(path);
    /* Every port has a state. Its other files may give any error for what the adapter lacks. */
    bool has_failed = state < 0 && errno && gantry_dev_status_of_errno() == GANTRY_ERR_SYSTEM;
    int64_t gigabits = number_of(path, "rate", 10);

    snprintf(adapter, sizeof(adapter), "%.*s",
             (int)(strlen(path) - strlen("/ports/") - strlen(number)), path);
    /* A host may have hundreds of virtual functions that wait for a guest. */
    if (state != GANTRY_PORT_ACTIVE && target_of(adapter, "device/physfn", target)[0])
        return;
    if (!(port = gantry_dev_append(host, GANTRY_FIELD_RDMA_PORTS)))
        return;
    const char *device = target_of(adapter, "device", target);

    set_text(port, GANTRY_FIELD_PCI_BUS_ID, gantry_dev_pci_parse(device, &address) ? device : "");
    set_text(port, GANTRY_FIELD_NAME, basename(adapter));
    set_text(port, GANTRY_FIELD_ADAPTER_MODEL, text_of(adapter, "board_id", text));
    set_text(port, GANTRY_FIELD_FIRMWARE_VERSION, text_of(adapter, "fw_ver", text));
    set_text(port, GANTRY_FIELD_LINK_LAYER, text_of(path, "link_layer", text));
    set_number(port, GANTRY_FIELD_PORT, strtol(number, NULL, 10));
    if (has_failed)
        gantry_dev_set_status(port, GANTRY_FIELD_PORT_STATE, GANTRY_ERR_SYSTEM);
    else
        set_number(port, GANTRY_FIELD_PORT_STATE, state);
    /* A port that is down claims some default rate. */
    set_number(port, GANTRY_FIELD_SPEED_BYTES_PER_SECOND,
               state <= GANTRY_PORT_INITIALIZING && gigabits > 0 && gigabits < INT32_MAX
                   ? gigabits * 125000000
                   : -1);
    set_number(port, GANTRY_FIELD_LINK_DOWNS, number_of(path, "counters/link_downed", 10));
    set_number(port, GANTRY_FIELD_RECEIVE_ERRORS, number_of(path, "counters/port_rcv_errors", 10));
}

static void add_adapter(gantry_item *host, const char *path, const char *name)
{
    (void)name;
    walk(path, "ports", add_port, host);
}

void gantry_dev_read_rdma_ports(gantry_item *host)
{
    fill_list(host, GANTRY_FIELD_RDMA_PORTS, "sys/class/infiniband", add_adapter);
}

/* access() obeys the device cgroup, and unlike open() does not start the GPU. */
static void count_device_file(gantry_item *host, const char *path, const char *name)
{
    uint64_t minor;

    if (strncmp(name, "nvidia", 6) == 0 && gantry_text_to_uint(name + 6, &minor) &&
        access(path, R_OK | W_OK) == 0)
        gantry_dev_set_int(host, GANTRY_FIELD_DEVICE_FILES,
                           gantry_dev_int_or(host, GANTRY_FIELD_DEVICE_FILES, 0) + 1);
}

void gantry_dev_count_device_files(gantry_item *host)
{
    gantry_dev_set_int(host, GANTRY_FIELD_DEVICE_FILES, 0);
    walk(gantry_setting_text(GANTRY_SETTING_SYSROOT), "dev", count_device_file, host);
}

/* A device's real path is .../pciDDDD:BB/ROOT_PORT/.../DEVICE. */
unsigned gantry_dev_root_port_generation(const char *address)
{
    static const double transfer_rates[] = { 2.5, 5, 8, 16, 32, 64, 128 };
    char link[PATH_MAX] = "", path[PATH_MAX], text[TEXT_BYTES];

    gantry_text_append(link, sizeof(link), "%s/sys/bus/pci/devices/%s",
                       gantry_setting_text(GANTRY_SETTING_SYSROOT), address);
    char *at = realpath(link, path) ? strstr(path, "/devices/pci") : NULL;

    for (int folder = 0; at && folder < 3; folder++)
        at = strchr(at + 1, '/');
    if (!at)
        return 0;
    *at = '\0';
    long rate = strtol(text_of(path, "max_link_speed", text), NULL, 10);

    for (unsigned i = 0; i < GANTRY_LENGTH(transfer_rates); i++) {
        if (rate == (long)transfer_rates[i])
            return i + 1;
    }
    return 0;
}
