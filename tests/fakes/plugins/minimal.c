/* The least that NCCL can rely on: an RMA plugin for host memory on one host, over Unix sockets.
 * A put is done once its bytes are queued, and nothing moves outside the progress call. */
#include "vendor/nccl_plugin.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define OK GANTRY_PLUGIN_SUCCESS

typedef gantry_plugin_result result;

/* Registration is collective, so counting gives a region the same number on every rank. */
struct region {
    struct region *next;
    uint64_t number;
    char *base;
    size_t bytes;
};

struct place {
    uint64_t region, offset; /* region 0 is none */
};

struct request {
    bool is_done;
    uint32_t peer;
};

/* `bytes` of payload follow, unless it is a get, which is answered with a put. */
struct header {
    uint64_t is_get, bytes, addend;
    struct place source, target, signal;
    struct request *request; /* a get's, in the address space of its origin */
};

struct message {
    struct message *next;
    size_t sent, size;
    struct header header;
    char payload[];
};

struct peer {
    int socket; /* -1 once it has gone */
    struct message *first, *last;
    struct header incoming;
    size_t received;
};

struct group {
    pthread_mutex_t lock;
    uint32_t rank, ranks;
    struct region *regions;
    uint64_t registered;
    bool has_failed;
    struct peer peers[];
};

struct address {
    socklen_t size;
    struct sockaddr_un name;
};

static result init(void **instance, uint64_t communicator, gantry_plugin_logger logger)
{
    static int token;

    (void)communicator, (void)logger;
    *instance = &token;
    return OK;
}

static result do_nothing(void *object)
{
    (void)object;
    return OK;
}

static result devices(int *count)
{
    *count = 1;
    return OK;
}

static result get_properties(int device, gantry_plugin_properties_v12 *out)
{
    (void)device;
    *out = (gantry_plugin_properties_v12){
        .common = { .name = "minimal",
                    .memory_types = GANTRY_PLUGIN_MEMORY_HOST | GANTRY_PLUGIN_MEMORY_DMABUF,
                    .max_receives = 1,
                    .device_type = GANTRY_PLUGIN_DEVICE_GIN_PROXY },
    };
    return OK;
}

static result open_listener(void *instance, int device, void *handle, void **listener)
{
    struct address address = { sizeof(address.name), { AF_UNIX } };
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    (void)instance, (void)device;
    /* A name of no length has the kernel choose one. */
    if (bind(fd, (struct sockaddr *)&address.name, sizeof(sa_family_t)) || listen(fd, SOMAXCONN) ||
        getsockname(fd, (struct sockaddr *)&address.name, &address.size)) {
        close(fd);
        return GANTRY_PLUGIN_SYSTEM_ERROR;
    }
    memcpy(handle, &address, sizeof(address));
    *listener = (void *)(intptr_t)fd;
    return OK;
}

static result close_listener(void *listener)
{
    close((int)(intptr_t)listener);
    return OK;
}

static void hang_up(struct peer *peer)
{
    if (peer->socket >= 0)
        close(peer->socket);
    peer->socket = -1;
    for (struct message *next; peer->first; peer->first = next) {
        next = peer->first->next;
        free(peer->first);
    }
}

static result close_group(void *object)
{
    struct group *group = object;

    for (uint32_t rank = 0; rank < group->ranks; rank++)
        hang_up(&group->peers[rank]);
    free(group);
    return OK;
}

static bool call(struct group *group, uint32_t rank, const void *handle)
{
    int fd = group->peers[rank].socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct address address;

    memcpy(&address, handle, sizeof(address));
    return connect(fd, (struct sockaddr *)&address.name, address.size) == 0 &&
           send(fd, &group->rank, sizeof(group->rank), MSG_NOSIGNAL) > 0;
}

static bool answer(struct group *group, int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    uint32_t rank;

    if (recv(fd, &rank, sizeof(rank), MSG_WAITALL) != sizeof(rank) || rank >= group->ranks) {
        close(fd);
        return false;
    }
    group->peers[rank].socket = fd;
    return true;
}

static result connect_group(void *instance, void *handles[], int ranks, int rank, void *listener,
                            void **out)
{
    struct group *group = calloc(1, sizeof(*group) + (size_t)ranks * sizeof(struct peer));
    bool is_connected = true;

    (void)instance;
    if (!group)
        return GANTRY_PLUGIN_SYSTEM_ERROR;
    *group = (struct group){ PTHREAD_MUTEX_INITIALIZER, (uint32_t)rank, (uint32_t)ranks };
    for (int other = 0; other < ranks; other++)
        group->peers[other].socket = -1;
    for (int other = 0; is_connected && other < ranks; other++) {
        if (other != rank)
            is_connected = other < rank ? call(group, (uint32_t)other, handles[other])
                                        : answer(group, (int)(intptr_t)listener);
    }
    if (!is_connected) {
        close_group(group);
        return GANTRY_PLUGIN_SYSTEM_ERROR;
    }
    *out = group;
    return OK;
}

/* One stream to each peer orders everything, so every block and context can share it. */
static result create_context(void *group, gantry_plugin_config_v14 *config, void **block)
{
    (void)config;
    *block = group;
    return OK;
}

static result register_memory(void *object, void *base, size_t bytes, int type, uint64_t flags,
                              void **handle)
{
    struct group *group = object;
    struct region *region;

    (void)flags;
    if (type != GANTRY_PLUGIN_MEMORY_HOST)
        return GANTRY_PLUGIN_INVALID_USAGE;
    if (!(region = malloc(sizeof(*region))))
        return GANTRY_PLUGIN_SYSTEM_ERROR;
    pthread_mutex_lock(&group->lock);
    *region = (struct region){ group->regions, ++group->registered, base, bytes };
    *handle = group->regions = region;
    pthread_mutex_unlock(&group->lock);
    return OK;
}

static result register_dmabuf(void *group, void *base, size_t bytes, int type, uint64_t offset,
                              int fd, uint64_t flags, void **handle)
{
    (void)offset, (void)fd;
    return register_memory(group, base, bytes, type, flags, handle);
}

static result deregister(void *object, void *handle)
{
    struct group *group = object;
    struct region **link = &group->regions;

    pthread_mutex_lock(&group->lock);
    while (*link != handle)
        link = &(*link)->next;
    *link = (*link)->next;
    pthread_mutex_unlock(&group->lock);
    free(handle);
    return OK;
}

/* NULL if the range is in no region of this rank's. */
static char *locate(const struct group *group, struct place place, size_t bytes)
{
    for (const struct region *region = group->regions; region; region = region->next) {
        if (region->number == place.region && bytes <= region->bytes &&
            place.offset <= region->bytes - bytes)
            return region->base + place.offset;
    }
    return NULL;
}

/* What follows a put's payload. */
static bool finish(const struct group *group, const struct header *header)
{
    uint64_t *word = (uint64_t *)locate(group, header->signal, sizeof(*word));

    if (word)
        __atomic_fetch_add(word, header->addend, __ATOMIC_RELEASE);
    if (header->request)
        header->request->is_done = true;
    return word || !header->signal.region;
}

static result deliver_to_self(const struct group *group, const struct header *header,
                              const char *source)
{
    char *target = locate(group, header->target, header->bytes);

    if (header->bytes && (!source || !target))
        return GANTRY_PLUGIN_INVALID_ARGUMENT;
    if (header->bytes)
        memmove(target, source, header->bytes);
    return finish(group, header) ? OK : GANTRY_PLUGIN_INVALID_ARGUMENT;
}

static result enqueue(struct group *group, uint32_t rank, const struct header *header)
{
    const char *source = locate(group, header->source, header->bytes);
    size_t bytes = header->is_get ? 0 : header->bytes;
    struct peer *peer = &group->peers[rank];
    struct message *message;

    if (rank == group->rank)
        return deliver_to_self(group, header, source);
    if (bytes && !source)
        return GANTRY_PLUGIN_INVALID_ARGUMENT;
    if (peer->socket < 0)
        return GANTRY_PLUGIN_REMOTE_ERROR;
    if (!(message = malloc(sizeof(*message) + bytes)))
        return GANTRY_PLUGIN_SYSTEM_ERROR;
    *message = (struct message){ .size = sizeof(*header) + bytes, .header = *header };
    if (bytes)
        memcpy(message->payload, source, bytes);
    *(peer->first ? &peer->last->next : &peer->first) = message;
    peer->last = message;
    return OK;
}

static void send_some(struct peer *peer)
{
    for (struct message *message; (message = peer->first);) {
        ssize_t sent = send(peer->socket, (char *)&message->header + message->sent,
                            message->size - message->sent, MSG_DONTWAIT | MSG_NOSIGNAL);

        /* A peer that has gone is noticed once all that it sent has been read. */
        if (sent < 0 || (message->sent += (size_t)sent) < message->size)
            return;
        peer->first = message->next;
        free(message);
    }
}

/* Reads on, until the message's first `end` bytes have come. The byte at `start` goes to `into`. */
static bool receive_up_to(struct peer *peer, char *into, size_t start, size_t end)
{
    if (peer->received >= end)
        return true;
    ssize_t got =
        recv(peer->socket, into + (peer->received - start), end - peer->received, MSG_DONTWAIT);

    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        hang_up(peer);
    return got > 0 && (peer->received += (size_t)got) == end;
}

/* Returns whether a whole message has been dealt with. */
static bool receive_one(struct group *group, uint32_t rank)
{
    struct peer *peer = &group->peers[rank];
    struct header *header = &peer->incoming;

    if (!receive_up_to(peer, (char *)header, 0, sizeof(*header)))
        return false;
    /* The origin may have finished a registration that this rank has yet to make. */
    if (header->source.region > group->registered || header->target.region > group->registered ||
        header->signal.region > group->registered)
        return false;
    char *target = locate(group, header->target, header->bytes);

    if (header->is_get) {
        header->is_get = false;
        group->has_failed |= enqueue(group, rank, header) != OK;
    } else if (header->bytes && !target) {
        group->has_failed = true;
    } else if (receive_up_to(peer, target, sizeof(*header), sizeof(*header) + header->bytes)) {
        group->has_failed |= !finish(group, header);
    } else {
        return false;
    }
    peer->received = 0;
    return !group->has_failed;
}

static result progress(void *block)
{
    struct group *group = block;

    pthread_mutex_lock(&group->lock);
    for (uint32_t rank = 0; rank < group->ranks; rank++) {
        while (group->peers[rank].socket >= 0 && !group->has_failed && receive_one(group, rank))
            continue;
        send_some(&group->peers[rank]);
    }
    pthread_mutex_unlock(&group->lock);
    return OK;
}

static struct place place_in(const void *handle, uint64_t offset)
{
    return (struct place){ handle ? ((const struct region *)handle)->number : 0, offset };
}

static result post(struct group *group, uint32_t peer, struct header header, void **out)
{
    struct request *request = malloc(sizeof(*request));

    if (!request)
        return GANTRY_PLUGIN_SYSTEM_ERROR;
    *request = (struct request){ !header.is_get, peer };
    header.request = header.is_get ? request : NULL;
    pthread_mutex_lock(&group->lock);
    result posted =
        peer < group->ranks ? enqueue(group, peer, &header) : GANTRY_PLUGIN_INVALID_ARGUMENT;

    pthread_mutex_unlock(&group->lock);
    if (posted == OK)
        *out = request;
    else
        free(request);
    return posted;
}

static result put_signal(void *block, int context, uint64_t source_offset, void *source,
                         size_t bytes, uint64_t target_offset, void *target, uint32_t peer,
                         uint64_t signal_offset, void *signal, uint64_t value, uint32_t op,
                         bool strong, uint32_t options, void **request)
{
    struct header header = { .bytes = bytes,
                             .addend = op == GANTRY_PLUGIN_SIGNAL_ADD ? value : 1,
                             .source = place_in(source, source_offset),
                             .target = place_in(target, target_offset),
                             .signal = place_in(signal, signal_offset) };

    (void)context, (void)strong, (void)options;
    if (op != GANTRY_PLUGIN_SIGNAL_ADD && op != GANTRY_PLUGIN_SIGNAL_INCREMENT)
        return GANTRY_PLUGIN_INVALID_ARGUMENT;
    return post(block, peer, header, request);
}

static result put(void *block, int context, uint64_t source_offset, void *source, size_t bytes,
                  uint64_t target_offset, void *target, uint32_t peer, uint32_t options,
                  void **request)
{
    return put_signal(block, context, source_offset, source, bytes, target_offset, target, peer, 0,
                      NULL, 0, GANTRY_PLUGIN_SIGNAL_ADD, true, options, request);
}

static result get(void *block, int context, uint64_t remote_offset, void *remote, size_t bytes,
                  uint64_t local_offset, void *local, uint32_t peer, uint32_t options,
                  void **request)
{
    struct header header = { .is_get = true,
                             .bytes = bytes,
                             .source = place_in(remote, remote_offset),
                             .target = place_in(local, local_offset) };

    (void)context, (void)options;
    return post(block, peer, header, request);
}

static result flush(void *block, int context, void *region, uint32_t peer, void **request)
{
    (void)block, (void)context, (void)region, (void)peer;
    *request = NULL;
    return OK;
}

static result test(void *object, void *handle, int *done)
{
    struct group *group = object;
    struct request *request = handle;

    pthread_mutex_lock(&group->lock);
    *done = request->is_done;
    bool is_lost = !*done && group->peers[request->peer].socket < 0;

    pthread_mutex_unlock(&group->lock);
    if (*done || is_lost)
        free(request);
    return is_lost ? GANTRY_PLUGIN_REMOTE_ERROR : OK;
}

static result query_last_error(void *block, bool *failed)
{
    struct group *group = block;

    pthread_mutex_lock(&group->lock);
    *failed = group->has_failed;
    pthread_mutex_unlock(&group->lock);
    return OK;
}

const gantry_plugin_rma_v15 ncclRmaPlugin_v15 = {
    .name = "minimal",
    .init = init,
    .devices = devices,
    .get_properties = get_properties,
    .listen = open_listener,
    .connect = connect_group,
    .create_context = create_context,
    .register_memory = register_memory,
    .register_dmabuf = register_dmabuf,
    .deregister = deregister,
    .destroy_context = do_nothing,
    .close_group = close_group,
    .close_listener = close_listener,
    .put = put,
    .put_signal = put_signal,
    .get = get,
    .flush = flush,
    .test = test,
    .progress = progress,
    .query_last_error = query_last_error,
    .finalize = do_nothing,
};
