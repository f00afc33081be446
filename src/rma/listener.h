/* Listeners, their handles, and how each pair of ranks comes by a socket. */
#ifndef GANTRY_RMA_LISTENER_H
#define GANTRY_RMA_LISTENER_H

#include <gantry/rma.h>

#include <sys/socket.h>
#include <sys/un.h>

#define GANTRY_MAGIC UINT32_C(0x52544e47) /* "GNTR" */
#define GANTRY_TOKEN_BYTES 16

/* What a gantry_team_handle holds. The rest of it is zero. */
struct gantry_address {
    uint32_t magic;
    uint32_t version;
    uint8_t token[GANTRY_TOKEN_BYTES];
    uint64_t socket_name; /* anyone on the host can list this, so it is not the secret */
};
_Static_assert(sizeof(struct gantry_address) <= sizeof(gantry_team_handle), "it fits a handle");

struct gantry_listener {
    struct gantry_address address;
    int local_socket;
};

/* An abstract socket: it leaves no file, and only this network namespace can reach it. */
socklen_t gantry_address_to_local(const struct gantry_address *address, struct sockaddr_un *out);

/* Gives every peer but our own its socket, link and reason: calls the ranks before ours, and admits
 * those after it. */
gantry_status gantry_team_meet(gantry_team *team, gantry_listener *listener,
                               const gantry_team_handle *handles, gantry_deadline deadline);

#endif
