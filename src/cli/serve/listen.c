#include "cli/serve/listen.h"

#include "util/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* In place. *host is NULL for every interface. */
static bool split(char *text, const char **host, uint64_t *port)
{
    char *colon = strrchr(text, ':');

    *host = "127.0.0.1";
    if (!gantry_text_to_uint(colon ? colon + 1 : text, port) || *port > UINT16_MAX)
        return false;
    if (!colon)
        return true;
    *colon = '\0';
    if (text[0] == '[' && colon[-1] == ']') {
        colon[-1] = '\0';
        *host = text + 1;
        return true;
    }
    *host = text[0] ? text : NULL;
    return !strpbrk(text, ":/[]");
}

static int open_socket(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int error = errno;

    close(fd);
    errno = error;
    return -1;
}

/* Tries those of `family` first. A port in use is never got round with another address. */
static int open_any(const struct addrinfo *addresses, int family)
{
    for (int pass = 0; pass < 2; pass++) {
        for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
            if ((address->ai_family == family) != (pass == 0))
                continue;
            int fd = open_socket(address);

            if (fd >= 0 || errno == EADDRINUSE)
                return fd;
        }
    }
    return -1;
}

static void name_socket(struct serve_socket *socket)
{
    struct sockaddr_storage bound = { 0 };
    socklen_t length = sizeof(bound);
    char host[64] = "?", port[8] = "?";

    if (getsockname(socket->fd, (struct sockaddr *)&bound, &length) == 0)
        getnameinfo((struct sockaddr *)&bound, length, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(socket->address, sizeof(socket->address),
             bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

int serve_listen(const struct cli_args *args, const char *text, struct serve_socket *out)
{
    const struct addrinfo hints = { AI_PASSIVE | AI_NUMERICSERV, AF_UNSPEC, SOCK_STREAM };
    struct addrinfo *addresses;
    char copy[300], service[24];
    const char *host;
    uint64_t port;

    if ((size_t)snprintf(copy, sizeof(copy), "%s", text) >= sizeof(copy) ||
        !split(gantry_text_trim(copy), &host, &port))
        return cli_usage_error(
            args, "--listen is \"%s\": expected HOST:PORT, such as 127.0.0.1:9400 or [::1]:9400",
            text);
    snprintf(service, sizeof(service), "%u", (unsigned)port);
    int error = getaddrinfo(host, service, &hints, &addresses);

    if (error)
        return cli_fail(CLI_USAGE, "cannot listen on %s: %s", text, gai_strerror(error));
    /* IPv6's wildcard also takes IPv4. */
    out->fd = open_any(addresses, host ? AF_INET : AF_INET6);
    error = errno;
    freeaddrinfo(addresses);
    if (out->fd < 0)
        return cli_fail(CLI_FAILED, "cannot listen on %s: %s%s", text, strerror(error),
                        error == EADDRINUSE ? "; --listen chooses another port" : "");
    name_socket(out);
    return CLI_OK;
}
