#include "suites.h"

#include "util/clock.h"

#include <dlfcn.h>

static void *symbol_in(const char *library, const char *name)
{
    void *handle = dlopen(test_build_path(library), RTLD_NOW | RTLD_LOCAL);

    if (!handle)
        fail_msg("%s", dlerror());
    void *symbol = dlsym(handle, name);

    assert_non_null(symbol);
    return symbol;
}

static void *host_symbol(const char *name)
{
    return symbol_in("tests/fakes/libfake_plugin_host.so", name);
}

const void *plugin_table(const char *symbol)
{
    return symbol_in("lib/libnccl-gin-gantry.so", symbol);
}

gantry_plugin_logger host_of_version(int version)
{
    *(int *)host_symbol("fake_host_version") = version;
    return (gantry_plugin_logger)host_symbol("fake_host_logger");
}

static const char *take_log(bool warnings)
{
    static _Thread_local char text[16384];
    void (*take)(bool, char *, size_t) =
        (void (*)(bool, char *, size_t))host_symbol("fake_host_take_log");

    take(warnings, text, sizeof(text));
    return text;
}

const char *take_warnings(void)
{
    return take_log(true);
}

const char *take_notes(void)
{
    return take_log(false);
}

/* NCCL finalizes whether or not init worked. */
bool net_is_offered(gantry_plugin_logger logger)
{
    const gantry_plugin_net_v11 *net = plugin_table("ncclNetPlugin_v11");
    void *instance = &instance;
    bool offered = net->init(&instance, 1, NULL, logger, NULL) == GANTRY_PLUGIN_SUCCESS;

    assert_success(net->finalize(instance));
    return offered;
}

void keep_waiting(gantry_deadline deadline)
{
    assert_true(gantry_deadline_left_ms(deadline) > 0);
    gantry_sleep_ns(20 * GANTRY_NS_PER_US);
}

int main(int argc, char **argv)
{
    unsetenv("GANTRY_LOG");
    unsetenv("GANTRY_NET_PLUGIN");
    setenv("GANTRY_SYSROOT", "/nonexistent", 1); /* a host without RDMA */
    if (argc == 2 && strcmp(argv[1], "hosts") == 0)
        return test_net_hosts();
    setenv("GANTRY_IFNAME", "lo", 1);
    return test_loading() + test_offer() + test_tables() + test_net_connect() +
               test_net_messages() >
           0;
}
