#include "rma/listener.h"

#include "base/status.h"
#include "rma/message.h"
#include "rma/secret.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

socklen_t gantry_address_to_local(const struct gantry_address *address, struct sockaddr_un *out)
{
    *out = (struct sockaddr_un){ .sun_family = AF_UNIX };
    int length = snprintf(out->sun_path + 1, sizeof(out->sun_path) - 1, "gantry-%016" PRIx64,
                          address->socket_name);

    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static gantry_status start_listening(gantry_listener *listener)
{
    struct gantry_address *address = &listener->address;
    struct sockaddr_un name;

    GANTRY_CHECK(gantry_secret_fill(address->token, sizeof(address->token)));
    GANTRY_CHECK(gantry_secret_fill(&address->socket_name, sizeof(address->socket_name)));
    socklen_t length = gantry_address_to_local(address, &name);
    int fd = listener->local_socket =
        socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || bind(fd, (struct sockaddr *)&name, length) != 0 || listen(fd, SOMAXCONN) != 0)
        return gantry_fail_errno("cannot listen for peers");
    return GANTRY_OK;
}

gantry_status gantry_listener_open(gantry_team_handle *handle, gantry_listener **out)
{
    GANTRY_CHECK_GIVEN(handle);
    GANTRY_CHECK_GIVEN(out);
    gantry_listener *listener = calloc(1, sizeof(*listener));

    if (!listener)
        return gantry_fail_memory("a listener");
    listener->address.magic = GANTRY_MAGIC;
    listener->address.version = GANTRY_PROTOCOL_VERSION;
    listener->local_socket = -1;

    gantry_status st = start_listening(listener);

    if (st != GANTRY_OK) {
        gantry_listener_close(listener);
        return st;
    }
    memset(handle, 0, sizeof(*handle));
    memcpy(handle, &listener->address, sizeof(listener->address));
    *out = listener;
    return GANTRY_OK;
}

void gantry_listener_close(gantry_listener *listener)
{
    if (listener && listener->local_socket >= 0)
        close(listener->local_socket);
    free(listener);
}
