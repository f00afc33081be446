/* Each rank calls those before it, and admits those after it. Strangers are hung up on. */
#include "rma/listener.h"

#include "base/log.h"
#include "base/status.h"
#include "rma/secret.h"
#include "rma/socket.h"
#include "rma/team.h"
#include "util/clock.h"
#include "util/random.h"
#include "util/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Callers that have not yet said who they are, beyond one for each rank. The oldest makes way. */
#define SPARE_CALLERS 32

/* The first thing that a caller says. */
struct hello {
    uint32_t magic;
    uint32_t version;
    uint8_t token[GANTRY_TOKEN_BYTES];
    uint64_t digest; /* of the handles */
    uint32_t ranks, rank;
};

struct caller {
    int socket;
    size_t have;
    struct hello hello;
};

struct meeting {
    gantry_team *team;
    gantry_listener *listener;
    gantry_deadline deadline;
    uint64_t digest;
    uint32_t awaited;
    struct caller *callers; /* oldest first */
    struct pollfd *polled;
    size_t caller_count, most_callers;
};

static uint64_t digest_of(const gantry_team_handle *handles, uint32_t count)
{
    uint64_t digest = 0;

    for (uint32_t rank = 0; rank < count; rank++) {
        struct gantry_address address;

        memcpy(&address, &handles[rank], sizeof(address));
        digest = gantry_mix64(digest ^ address.socket_name);
    }
    return digest;
}

static bool is_same_user(int socket)
{
    struct ucred other;
    socklen_t length = sizeof(other);

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &other, &length) == 0 &&
           other.uid == geteuid();
}

static void choose_shm(struct gantry_peer *peer)
{
    peer->link = &gantry_link_shm;
    snprintf(peer->reason, sizeof(peer->reason), "it is on this host");
}

static gantry_status call_local(struct gantry_peer *peer, const struct gantry_address *address,
                                gantry_deadline deadline)
{
    struct sockaddr_un name;
    socklen_t length = gantry_address_to_local(address, &name);

    if ((peer->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) < 0)
        return gantry_fail_errno("cannot make a socket for rank %u", peer->rank);
    while (connect(peer->socket, (struct sockaddr *)&name, length) != 0) {
        if (errno != EAGAIN) {
            (void)gantry_fail_errno("rank %u is not listening on this host", peer->rank);
            return GANTRY_ERR_PEER_LOST;
        }
        if (gantry_deadline_left_ms(deadline) == 0)
            return gantry_fail(GANTRY_ERR_TIMEOUT, "rank %u is taking no calls", peer->rank);
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    }
    if (!is_same_user(peer->socket))
        return gantry_fail(GANTRY_ERR_PERMISSION, "rank %u runs as another user", peer->rank);
    choose_shm(peer);
    return GANTRY_OK;
}

static gantry_status call(const struct meeting *meeting, struct gantry_peer *peer,
                          const gantry_team_handle *handle)
{
    struct hello hello = { GANTRY_MAGIC, GANTRY_PROTOCOL_VERSION, .digest = meeting->digest,
                           .ranks = meeting->team->size, .rank = meeting->team->rank };
    struct gantry_address address;

    memcpy(&address, handle, sizeof(address));
    if (address.magic != GANTRY_MAGIC)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "rank %u's handle is not one of Gantry's",
                           peer->rank);
    if (address.version != GANTRY_PROTOCOL_VERSION)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED,
                           "rank %u speaks version %u of the protocol, and this rank version %u",
                           peer->rank, address.version, GANTRY_PROTOCOL_VERSION);
    GANTRY_CHECK(call_local(peer, &address, meeting->deadline));
    memcpy(hello.token, address.token, sizeof(hello.token));

    gantry_status st = gantry_socket_send(peer->socket, &(struct iovec){ &hello, sizeof(hello) }, 1,
                                          NULL, 0, meeting->deadline);

    return st == GANTRY_OK
               ? st
               : gantry_fail(st, "calling rank %u: %s", peer->rank, gantry_last_error());
}

/* Takes the caller's socket if it is a rank. One that holds the token but disagrees with us is a
 * mistake of the application's, and fails the meeting. */
static gantry_status admit(struct meeting *meeting, struct caller *caller)
{
    const struct hello *hello = &caller->hello;
    gantry_team *team = meeting->team;

    if (hello->magic != GANTRY_MAGIC || hello->version != GANTRY_PROTOCOL_VERSION ||
        !gantry_secret_equal(hello->token, meeting->listener->address.token, GANTRY_TOKEN_BYTES)) {
        gantry_log(GANTRY_LOG_WARN, "rank %u hung up on a caller without the token", team->rank);
        return GANTRY_OK;
    }
    if (hello->ranks != team->size)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "rank %u counts %u ranks, and rank %u %u",
                           hello->rank, hello->ranks, team->rank, team->size);
    if (hello->digest != meeting->digest)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "ranks %u and %u hold different handles",
                           hello->rank, team->rank);
    if (hello->rank <= team->rank || hello->rank >= team->size ||
        team->peers[hello->rank].socket >= 0)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "two callers claim rank %u", hello->rank);
    team->peers[hello->rank].socket = caller->socket;
    choose_shm(&team->peers[hello->rank]);
    caller->socket = -1;
    meeting->awaited--;
    return GANTRY_OK;
}

static void dismiss(struct meeting *meeting, size_t index)
{
    struct caller *caller = &meeting->callers[index];

    if (caller->socket >= 0)
        close(caller->socket);
    memmove(caller, caller + 1, (--meeting->caller_count - index) * sizeof(*caller));
}

static gantry_status hear(struct meeting *meeting, size_t index)
{
    struct caller *caller = &meeting->callers[index];
    ssize_t result = recv(caller->socket, (char *)&caller->hello + caller->have,
                          sizeof(caller->hello) - caller->have, MSG_DONTWAIT);
    gantry_status st = GANTRY_OK;

    if (result < 0 && (errno == EAGAIN || errno == EINTR))
        return GANTRY_OK;
    if (result > 0) {
        if ((caller->have += (size_t)result) < sizeof(caller->hello))
            return GANTRY_OK;
        st = admit(meeting, caller);
    }
    dismiss(meeting, index);
    return st;
}

static gantry_status pick_up(struct meeting *meeting)
{
    int socket = accept4(meeting->listener->local_socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (socket < 0)
        return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED
                   ? GANTRY_OK
                   : gantry_fail_errno("cannot accept a peer");
    if (!is_same_user(socket)) {
        gantry_log(GANTRY_LOG_WARN, "rank %u hung up on another user", meeting->team->rank);
        close(socket);
        return GANTRY_OK;
    }
    if (meeting->caller_count == meeting->most_callers)
        dismiss(meeting, 0);
    meeting->callers[meeting->caller_count++] = (struct caller){ .socket = socket };
    return hear(meeting, meeting->caller_count - 1);
}

static gantry_status report_absent(const gantry_team *team)
{
    char ranks[128] = "";

    for (uint32_t rank = team->rank + 1; rank < team->size; rank++) {
        if (team->peers[rank].socket < 0)
            gantry_text_append(ranks, sizeof(ranks), "%s%u", ranks[0] ? ", " : "", rank);
    }
    return gantry_fail(GANTRY_ERR_TIMEOUT, "rank %s did not connect to rank %u within %u ms", ranks,
                       team->rank, team->timeout_ms);
}

static gantry_status admit_all(struct meeting *meeting)
{
    while (meeting->awaited > 0) {
        size_t count = meeting->caller_count;
        struct pollfd *polled = meeting->polled;

        for (size_t i = 0; i < count; i++)
            polled[i] = (struct pollfd){ .fd = meeting->callers[i].socket, .events = POLLIN };
        polled[count] = (struct pollfd){ .fd = meeting->listener->local_socket, .events = POLLIN };

        gantry_status st = gantry_socket_wait(polled, count + 1, meeting->deadline);

        if (gantry_deadline_left_ms(meeting->deadline) == 0)
            return report_absent(meeting->team);
        GANTRY_CHECK(st);
        for (size_t i = count; i-- > 0;) {
            if (polled[i].revents)
                GANTRY_CHECK(hear(meeting, i));
        }
        if (polled[count].revents)
            GANTRY_CHECK(pick_up(meeting));
    }
    return GANTRY_OK;
}

gantry_status gantry_team_meet(gantry_team *team, gantry_listener *listener,
                               const gantry_team_handle *handles, gantry_deadline deadline)
{
    struct meeting meeting = {
        .team = team,
        .listener = listener,
        .deadline = deadline,
        .digest = digest_of(handles, team->size - 1),
        .awaited = team->size - 1 - team->rank,
        .most_callers = (size_t)team->size + SPARE_CALLERS,
    };

    if (meeting.awaited > 0 &&
        memcmp(&handles[team->rank], &listener->address, sizeof(listener->address)) != 0)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "handle %u is not this listener's",
                           team->rank);
    for (uint32_t rank = 0; rank < team->rank; rank++)
        GANTRY_CHECK(call(&meeting, &team->peers[rank], &handles[rank]));

    meeting.callers = calloc(meeting.most_callers, sizeof(*meeting.callers));
    meeting.polled = calloc(meeting.most_callers + 1, sizeof(*meeting.polled));
    gantry_status st =
        meeting.callers && meeting.polled ? admit_all(&meeting) : gantry_fail_memory("a team");

    while (meeting.caller_count > 0)
        dismiss(&meeting, meeting.caller_count - 1);
    free(meeting.callers);
    free(meeting.polled);
    return st;
}
