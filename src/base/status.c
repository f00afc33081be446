#include "base/status.h"

#include "util/text.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#undef gantry_fail
#undef gantry_fail_errno
#undef gantry_fail_memory

static _Thread_local char message[GANTRY_MESSAGE_BYTES];

const char *gantry_status_string(gantry_status status)
{
    static const char *const names[] = {
        [GANTRY_OK] = "ok",
        [GANTRY_ERR_INVALID_ARGUMENT] = "invalid argument",
        [GANTRY_ERR_INVALID_STATE] = "invalid state",
        [GANTRY_ERR_NO_MEMORY] = "out of memory",
        [GANTRY_ERR_NOT_FOUND] = "not found",
        [GANTRY_ERR_NOT_SUPPORTED] = "not supported",
        [GANTRY_ERR_NOT_READY] = "not ready",
        [GANTRY_ERR_NO_LIBRARY] = "no such library",
        [GANTRY_ERR_NO_SYMBOL] = "no such function",
        [GANTRY_ERR_PERMISSION] = "no permission",
        [GANTRY_ERR_TIMEOUT] = "timed out",
        [GANTRY_ERR_PEER_LOST] = "peer lost",
        [GANTRY_ERR_DEVICE_LOST] = "GPU lost",
        [GANTRY_ERR_CORRUPT] = "corrupt input",
        [GANTRY_ERR_OVERFLOW] = "overflow",
        [GANTRY_ERR_VENDOR] = "vendor error",
        [GANTRY_ERR_SYSTEM] = "system error",
    };

    return (size_t)status < GANTRY_LENGTH(names) ? names[status] : "unknown status";
}

const char *gantry_last_error(void)
{
    return message;
}

/* Goes through a copy, because an argument may be the message itself. */
static GANTRY_PRINTF(1, 0) void set_message(const char *format, va_list args)
{
    char text[sizeof(message)];

    vsnprintf(text, sizeof(text), format, args);
    gantry_text_sanitize(text);
    memcpy(message, text, strlen(text) + 1);
}

gantry_status gantry_fail(gantry_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_message(format, args);
    va_end(args);
    return status;
}

gantry_status gantry_fail_errno(const char *format, ...)
{
    int code = errno;
    char reason[128];
    va_list args;

    va_start(args, format);
    set_message(format, args);
    va_end(args);
    gantry_text_append(message, sizeof(message), ": %s", strerror_r(code, reason, sizeof(reason)));
    switch (code) {
    case ENOMEM:
        return GANTRY_ERR_NO_MEMORY;
    case EACCES:
    case EPERM:
        return GANTRY_ERR_PERMISSION;
    case ENOENT:
        return GANTRY_ERR_NOT_FOUND;
    default:
        return GANTRY_ERR_SYSTEM;
    }
}

gantry_status gantry_fail_memory(const char *what)
{
    return gantry_fail(GANTRY_ERR_NO_MEMORY, "out of memory for %s", what);
}
