#include "rma/ucx/context.h"

#include "base/log.h"
#include "rma/interfaces.h"
#include "util/text.h"

#include <glob.h>
#include <string.h>
#include <sys/prctl.h>

#define DEVICES_BYTES 4096

/* Each gives way to the UCX_ variable of its name. */
static const struct {
    const char *prefix, *name, *value;
    bool would_slow_rdma;
} defaults[] = {
    /* Payloads are host memory, and shared memory has a link of its own. */
    { "", "TLS", "^self,sm,cuda,rocm" },
    /* Registration caches need hooks in mmap() and malloc(). */
    { "", "RCACHE_ENABLE", "n" },
    { "IB_", "REG_METHODS", "direct" },
    /* The control socket tells of a lost host, at our deadline instead of UCX's. */
    { "", "KEEPALIVE_INTERVAL", "inf" },
    { "TCP_", "KEEPIDLE", "inf" },
    /* Nothing may block with the engine locked. */
    { "TCP_", "CONN_NB", "y" },
    /* TCP's zero-copy sends stay off. If the peer dies when one is half sent, UCX (1.13 to 1.22 at
     * least) completes it twice, which aborts a build with assertions, such as Debian's. */
    { "", "ZCOPY_THRESH", "inf", true },
    { "", "PROTOS", "^*zcopy*", true },
    { "TCP_", "TX_SEG_SIZE", "257K" },
    { "TCP_", "RX_SEG_SIZE", "257K" },
    /* A second TCP lane may be on a network that the two hosts do not share. */
    { "", "MAX_RNDV_RAILS", "1", true },
};

static _Thread_local unsigned depth;
static _Thread_local char last_error[256];
static bool user_wants_log;

void gantry_ucx_enter(void)
{
    if (depth++ == 0)
        last_error[0] = '\0';
}

void gantry_ucx_leave(void)
{
    depth--;
}

static bool is_ucx_thread(void)
{
    char name[16] = "";

    return prctl(PR_GET_NAME, name) == 0 && strcmp(name, "async") == 0;
}

/* The host program may use the same UCX, and what it is told stays its own. */
GANTRY_PRINTF(6, 0)
static int take_log(const char *file, unsigned line, const char *function, int level,
                    const void *component, const char *format, va_list args)
{
    char text[sizeof(last_error)];

    (void)file, (void)line, (void)function, (void)component;
    if (level == GANTRY_UCS_LOG_LEVEL_FATAL || (depth == 0 && !is_ucx_thread()))
        return GANTRY_UCS_LOG_FUNC_RC_CONTINUE;
    vsnprintf(text, sizeof(text), format, args);
    gantry_text_sanitize(text);
    if (level == GANTRY_UCS_LOG_LEVEL_ERROR)
        memcpy(last_error, text, sizeof(text));
    if (user_wants_log)
        return GANTRY_UCS_LOG_FUNC_RC_CONTINUE;
    gantry_log(level == GANTRY_UCS_LOG_LEVEL_ERROR ? GANTRY_LOG_INFO : GANTRY_LOG_DEBUG, "UCX: %s",
               text);
    return GANTRY_UCS_LOG_FUNC_RC_STOP;
}

gantry_status gantry_ucx_check(const struct gantry_ucx *ucx, gantry_ucs_status status,
                               const char *what)
{
    if (status == GANTRY_UCS_OK)
        return GANTRY_OK;
    return gantry_fail(GANTRY_ERR_VENDOR, "%s: %s%s%s", what, ucx->ucs_status_string(status),
                       last_error[0] ? ": " : "", last_error);
}

static bool lists(const char *list, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = list; (at = strstr(at, name)); at++) {
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    }
    return false;
}

/* `wanted` is UCX_NET_DEVICES, which can narrow our choice, but not widen it. */
static void add_device(char *devices, const char *wanted, const char *name)
{
    bool excludes = wanted && *wanted == '^';

    if (wanted && *wanted && !lists(wanted, "all") && lists(wanted + excludes, name) == excludes)
        return;
    if (!lists(devices, name))
        gantry_text_append(devices, DEVICES_BYTES, "%s%s", devices[0] ? "," : "", name);
}

/* They open no sockets, so the choice of interfaces does not limit them. */
static void add_rdma_ports(char *devices, const char *wanted)
{
    glob_t ports = { 0 };
    char device[64], port[8], name[sizeof(device) + sizeof(port)];

    glob("/sys/class/infiniband/*/ports/*", 0, NULL, &ports);
    for (size_t i = 0; i < ports.gl_pathc; i++) {
        if (sscanf(ports.gl_pathv[i], "/sys/class/infiniband/%63[^/]/ports/%7s", device, port) < 2)
            continue;
        snprintf(name, sizeof(name), "%s:%s", device, port);
        add_device(devices, wanted, name);
    }
    globfree(&ports);
}

static gantry_status choose_devices(char *devices)
{
    const char *wanted = secure_getenv("UCX_NET_DEVICES");
    struct gantry_interfaces interfaces;

    GANTRY_CHECK(gantry_interfaces_find(&interfaces));
    for (size_t i = 0; i < interfaces.count; i++)
        add_device(devices, wanted, interfaces.list[i].name);
    add_rdma_ports(devices, wanted);
    if (!devices[0])
        return gantry_fail(GANTRY_ERR_NOT_FOUND,
                           "UCX_NET_DEVICES=%s leaves none of the chosen interfaces, such as %s; "
                           "GANTRY_IFNAME chooses them",
                           wanted, interfaces.list[0].name);
    return GANTRY_OK;
}

static void apply_defaults(const struct gantry_ucx *ucx, struct ucp_config *config, bool has_rdma)
{
    for (size_t i = 0; i < GANTRY_LENGTH(defaults); i++) {
        char variable[64];

        snprintf(variable, sizeof(variable), "UCX_%s%s", defaults[i].prefix, defaults[i].name);
        if (secure_getenv(variable) || (has_rdma && defaults[i].would_slow_rdma))
            continue;
        /* Newer versions want a transport's prefix and older ones do not; each ignores the other.
         */
        ucx->ucp_config_modify(config, variable + strlen("UCX_"), defaults[i].value);
        if (defaults[i].prefix[0])
            ucx->ucp_config_modify(config, defaults[i].name, defaults[i].value);
    }
}

gantry_status gantry_ucx_context_open(const struct gantry_ucx *ucx, struct ucp_context **out)
{
    static bool takes_log;
    const struct gantry_ucp_params params = { GANTRY_UCP_PARAM_FIELD_FEATURES,
                                              GANTRY_UCP_FEATURE_AM | GANTRY_UCP_FEATURE_WAKEUP };
    char devices[DEVICES_BYTES] = "";
    struct ucp_config *config;

    if (!takes_log) {
        takes_log = true;
        user_wants_log = secure_getenv("UCX_LOG_LEVEL") || secure_getenv("UCX_LOG_FILE");
        ucx->ucs_log_push_handler(take_log);
    }
    GANTRY_CHECK(choose_devices(devices));
    GANTRY_CHECK(gantry_ucx_check(ucx, ucx->ucp_config_read(NULL, NULL, &config),
                                  "UCX cannot read its settings"));
    apply_defaults(ucx, config, strchr(devices, ':')); /* which only an RDMA port's name has */

    gantry_ucs_status status = ucx->ucp_config_modify(config, "NET_DEVICES", devices);

    if (status == GANTRY_UCS_OK)
        status =
            ucx->ucp_init_version(GANTRY_UCX_API_MAJOR, GANTRY_UCX_API_MINOR, &params, config, out);
    ucx->ucp_config_release(config);
    if (gantry_ucx_check(ucx, status, devices) != GANTRY_OK)
        return gantry_fail(GANTRY_ERR_VENDOR, "UCX cannot start on %s", gantry_last_error());
    return GANTRY_OK;
}
