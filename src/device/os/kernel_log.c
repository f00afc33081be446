#include "device/os/kernel_log.h"

#include "base/descriptors.h"
#include "base/settings.h"
#include "device/os/file.h"
#include "util/clock.h"
#include "util/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_XIDS 512          /* pairs of a device and a code; past it, the mildest gives way */
#define MAX_BYTES (64 << 20)  /* for one read; of a longer file, only the end is read */
#define MAX_RECORD_BYTES 8192 /* /dev/kmsg refuses a buffer that cannot hold a whole record */

struct dev_logged_xid {
    struct dev_log_line latest; /* with the gravest action since it was last cleared */
    int64_t count;
    double unix_seconds; /* negative if unknown */
    bool is_cleared;
};

static int gravity(const struct dev_logged_xid *xid)
{
    return xid->is_cleared ? -1 : (int)xid->latest.action;
}

/* NULL if the table is full of graver ones. */
static struct dev_logged_xid *find(struct dev_kernel_log *log, const struct dev_log_line *line)
{
    struct dev_logged_xid *mildest = log->xids;

    for (struct dev_logged_xid *xid = log->xids; xid < log->xids + log->count; xid++) {
        if (xid->latest.code == line->code && xid->latest.is_sxid == line->is_sxid &&
            strcmp(xid->latest.address, line->address) == 0)
            return xid;
        mildest = gravity(xid) < gravity(mildest) ? xid : mildest;
    }
    if (log->count < MAX_XIDS)
        mildest = &log->xids[log->count++];
    else if (gravity(mildest) >= (int)line->action)
        return NULL;
    *mildest = (struct dev_logged_xid){ *line };
    return mildest;
}

/* Removes the sequences such as "\e[0;32m" that a terminal's copy of dmesg holds, and turns the
 * no-break spaces of a copy from a web page into plain ones. */
static char *clean(char *text)
{
    char *to = text;

    for (const char *at = text; *at;) {
        size_t length = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;

        if (length > 0 && at[length] == 'm') {
            at += length + 1;
        } else if (strncmp(at, "\xc2\xa0", 2) == 0) {
            at += 2;
            *to++ = ' ';
        } else {
            *to++ = *at++;
        }
    }
    *to = '\0';
    return text;
}

static void count_line(struct dev_kernel_log *log, char *text)
{
    struct dev_log_line line = gantry_dev_parse_log_line(clean(text));
    struct dev_logged_xid *xid;

    for (size_t i = 0; line.kind == DEV_LINE_CLEARED && i < log->count; i++)
        log->xids[i].is_cleared |=
            !line.address[0] || strcmp(line.address, log->xids[i].latest.address) == 0;
    if ((line.kind != DEV_LINE_XID && line.kind != DEV_LINE_ECHO) || !(xid = find(log, &line)))
        return;
    /* The log's clock, like the monotonic one, starts at boot and stands still in a suspension. */
    double age = fmax((double)gantry_now_ns() / 1e9 - line.seconds, 0);

    line.action = xid->is_cleared ? line.action : GANTRY_MAX(line.action, xid->latest.action);
    *xid = (struct dev_logged_xid){ line, line.kind == DEV_LINE_XID ? xid->count + 1 : xid->count,
                                    line.seconds < 0 ? -1 : round(gantry_unix_seconds() - age) };
}

/* Returns the length of the unfinished last line, which it moves to the front. */
static size_t count_lines(struct dev_kernel_log *log, char *text, size_t length)
{
    char *line = text;

    for (size_t i = 0; log->splits_at_cr && i < length; i++) {
        if (text[i] == '\r')
            text[i] = '\n';
    }
    for (char *end; (end = memchr(line, '\n', length - (size_t)(line - text))); line = end + 1) {
        *end = '\0';
        /* A crash leaves zeros in a file, right before the first line of the next boot. */
        while (line < end && !*line)
            line++;
        count_line(log, line);
    }
    length -= (size_t)(line - text);
    memmove(text, line, length);
    return length;
}

static gantry_status read_new_lines(struct dev_kernel_log *log)
{
    char text[2 * MAX_RECORD_BYTES + 1];
    size_t held = 0;

    for (size_t total = 0; total <= MAX_BYTES;) {
        ssize_t count = read(log->fd, text + held, sizeof(text) - 1 - held);

        if (count == 0 || (count < 0 && errno == EAGAIN))
            break;
        /* EPIPE: the kernel has overwritten records that we had not read. */
        if (count < 0 && errno != EINTR && errno != EPIPE)
            return gantry_dev_status_of_errno();
        total += (size_t)GANTRY_MAX(count, 1);
        held = count_lines(log, text, held + (size_t)GANTRY_MAX(count, 0));
        held = GANTRY_MIN(held, MAX_RECORD_BYTES);
    }
    text[held] = '\0';
    count_line(log, text);
    return GANTRY_OK;
}

/* A text copy of the log may have been rotated. */
static bool is_replaced(const struct dev_kernel_log *log, const char *path)
{
    struct stat ours, named;

    return fstat(log->fd, &ours) == 0 && S_ISREG(ours.st_mode) && stat(path, &named) == 0 &&
           (named.st_ino != ours.st_ino || ours.st_size < lseek(log->fd, 0, SEEK_CUR));
}

/* Refuses a compressed file, a journal or UTF-16, which would read as a log with no Xid. CR ends a
 * line only if it ends the first, since a file name that a message quotes could pose as a line. */
static bool is_text(int fd, const struct stat *file, bool *splits_at_cr)
{
    char start[1024] = "";
    ssize_t length = S_ISREG(file->st_mode) ? pread(fd, start, sizeof(start) - 1, 0) : 0;
    const char *end = start + strcspn(start, "\r\n");

    *splits_at_cr = end[0] == '\r' && end[strspn(end, "\r")] != '\n';
    return !start[0] || (ssize_t)strlen(start) >= GANTRY_MIN(length, 64);
}

static gantry_status open_log(struct dev_kernel_log *log, const char *path)
{
    struct stat file;
    bool splits_at_cr;

    if (!log->xids && !(log->xids = malloc(MAX_XIDS * sizeof(*log->xids))))
        return GANTRY_ERR_NO_MEMORY;
    gantry_reserve_stdio();
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (fd < 0)
        return gantry_dev_status_of_errno();
    /* Some containers make /dev/kmsg a link to their console. */
    if (isatty(fd) || fstat(fd, &file) != 0 || !is_text(fd, &file, &splits_at_cr)) {
        close(fd);
        return GANTRY_ERR_NOT_SUPPORTED;
    }
    if (file.st_size > MAX_BYTES)
        lseek(fd, -MAX_BYTES, SEEK_END);
    if (log->is_open)
        close(log->fd);
    log->fd = fd;
    log->splits_at_cr = splits_at_cr;
    log->is_open = true;
    return GANTRY_OK;
}

static void describe(const struct dev_logged_xid *xid, gantry_item *item)
{
    gantry_dev_set_text(item, GANTRY_FIELD_PCI_BUS_ID, xid->latest.address);
    gantry_dev_set_int(item, GANTRY_FIELD_XID, xid->latest.code);
    gantry_dev_set_int(item, GANTRY_FIELD_SXID, xid->latest.is_sxid);
    gantry_dev_set_int(item, GANTRY_FIELD_XID_COUNT, GANTRY_MAX(xid->count, 1));
    gantry_dev_set_int(item, GANTRY_FIELD_XID_ACTION, xid->latest.action);
    gantry_dev_set_int(item, GANTRY_FIELD_XID_CLEARED, xid->is_cleared);
    if (xid->unix_seconds >= 0)
        gantry_dev_set_real(item, GANTRY_FIELD_XID_TIME_SECONDS, xid->unix_seconds);
    else
        gantry_dev_set_status(item, GANTRY_FIELD_XID_TIME_SECONDS, GANTRY_ERR_NOT_FOUND);
}

void gantry_dev_read_kernel_log(struct dev_kernel_log *log, gantry_item *host)
{
    const char *path = gantry_setting_text(GANTRY_SETTING_KERNEL_LOG);
    gantry_status status = log->is_open ? read_new_lines(log) : GANTRY_OK;
    gantry_item *item;

    if ((!log->is_open || is_replaced(log, path)) && (status = open_log(log, path)) == GANTRY_OK)
        status = read_new_lines(log);
    gantry_dev_set_status(host, GANTRY_FIELD_LOGGED_XIDS, status);
    for (size_t i = 0; status == GANTRY_OK && i < log->count &&
                       (item = gantry_dev_append(host, GANTRY_FIELD_LOGGED_XIDS));
         i++)
        describe(&log->xids[i], item);
}

void gantry_dev_close_kernel_log(struct dev_kernel_log *log)
{
    if (log->is_open)
        close(log->fd);
    free(log->xids);
    *log = (struct dev_kernel_log){ 0 };
}
