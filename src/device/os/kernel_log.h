/* The Xids and SXids in the kernel log. NVML tells only of those that come while it listens, and
 * of some not at all. */
#pragma once

#include "device/os/log_line.h"
#include "device/snapshot/item.h"

/* Keeps the file open and the counts so far, so that each read takes only the new lines. All zeros
 * is closed. */
struct dev_kernel_log {
    bool is_open;
    bool splits_at_cr;
    int fd;
    size_t count;
    struct dev_logged_xid *xids;
};

/* Sets the host's LOGGED_XIDS, from the file that GANTRY_KERNEL_LOG names. */
void gantry_dev_read_kernel_log(struct dev_kernel_log *log, gantry_item *host);
void gantry_dev_close_kernel_log(struct dev_kernel_log *log);
