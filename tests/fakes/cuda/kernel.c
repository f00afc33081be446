/* Modules and launches. It cannot run PTX: it plays the engine's helper kernel on the CPU, as far
 * as the host can see them. A launch is ordered only with the launches of its stream. */
#include "fakes/cuda/driver.h"

#include "rma/mem/gpu/kernels.h"
#include "util/clock.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

struct CUmod_st {
    const char *text;
};

struct CUfunc_st {
    const char *entry;
    size_t parameter_bytes;
    void (*play)(const void *parameter);
};

struct launch {
    struct launch *next;
    gantry_cu_stream stream;
    const struct CUfunc_st *function;
    uint64_t parameter[16];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct launch *launches; /* unfinished, oldest first */
static atomic_bool is_full, are_adds_held;
static atomic_uint resident_blocks = UINT_MAX;
static atomic_uint_least64_t preempted_ns;
static atomic_size_t jobs_done;

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_SEQ_CST)

static void copy(uintptr_t to, uintptr_t from, size_t bytes)
{
    char held[64 << 10];

    for (size_t at = 0; at < bytes; at += sizeof(held)) {
        size_t piece = GANTRY_MIN(bytes - at, sizeof(held));

        gpu_kernel_read(held, from + at, piece);
        gpu_kernel_write(to + at, held, piece);
    }
    jobs_done++;
}

static void store_immediate(const struct rma_command *command)
{
    if (command->bytes == 0 || command->bytes > sizeof(command->source))
        gpu_violation("an immediate copy does not fit its command");
    gpu_kernel_write(command->target, &command->source, command->bytes);
    jobs_done++;
}

/* Takes the mailbox's next command, if there is one, and makes it if it is a copy. */
static bool copy_next(struct rma_mailbox *mailbox)
{
    uint64_t finished = LOAD(mailbox->finished), copied = LOAD(mailbox->copied);
    uint64_t next = GANTRY_MAX(finished, copied);
    struct rma_command *command = &mailbox->commands[next++ % RMA_HELPER_COMMANDS];
    const struct rma_command tags = { .first_tagged = LOAD(command->first_tagged),
                                      .second_tagged = LOAD(command->second_tagged) };

    if (tags.first_tag != (uint32_t)next || tags.second_tag != (uint32_t)next)
        return false;
    if (!gpu_is_device_memory(command->target, 1) && !(command->flags & RMA_COMMAND_LEAVES_GPU))
        gpu_violation("a store to host memory would get no system fence");
    if (command->flags & RMA_COMMAND_IMMEDIATE)
        store_immediate(command);
    else if (command->bytes > 0)
        copy(command->target, command->source, command->bytes);
    STORE(mailbox->copied, next);
    return true;
}

/* Finishes the commands that copy_next() has taken, up to an add that is held. */
static bool finish(struct rma_mailbox *mailbox)
{
    uint64_t first = LOAD(mailbox->finished), next = first;

    for (; next < LOAD(mailbox->copied); next++) {
        const struct rma_command *command = &mailbox->commands[next % RMA_HELPER_COMMANDS];

        if (command->bytes == 0 && are_adds_held)
            break;
        if (command->bytes == 0)
            gpu_kernel_add(command->target, command->source);
    }
    STORE(mailbox->finished, next);
    return next > first;
}

/* Copies overtake adds whenever they can. */
static bool serve(struct rma_mailbox *mailbox)
{
    return copy_next(mailbox) || finish(mailbox);
}

/* Later blocks go first and do more at a turn, so that commands finish out of order. Blocks that
 * find no room start when the others have left, and leave at once. */
static void play_helper(const void *parameter)
{
    const struct rma_helper_launch *launch = parameter;
    unsigned blocks = GANTRY_MIN(launch->blocks, resident_blocks);
    uint64_t born_at = gantry_now_ns(), worked_at = born_at, suspended = 0;

    for (unsigned block = 0; block < blocks; block++)
        STORE(launch->mailboxes[block].presence, 2 * launch->number - 1);
    for (uint64_t now = born_at;
         are_adds_held ||
         (now - worked_at <= launch->idle_ns && now - born_at <= RMA_HELPER_LIFE_NS && !suspended);
         now = gantry_now_ns()) {
        for (unsigned block = blocks; block-- > 0;) {
            for (unsigned turn = 0; turn <= block && serve(&launch->mailboxes[block]); turn++)
                worked_at = gantry_now_ns();
        }
        if (worked_at < now)
            sched_yield();
        suspended = preempted_ns;
    }
    for (unsigned block = 0; block < launch->blocks; block++) {
        while (LOAD(launch->mailboxes[block].finished) < LOAD(launch->mailboxes[block].copied)) {
            if (!finish(&launch->mailboxes[block]))
                sched_yield();
        }
        STORE(launch->mailboxes[block].preempted_ns, suspended);
        STORE(launch->mailboxes[block].presence, 2 * launch->number);
    }
}

static struct CUfunc_st functions[] = {
    { "gantry_helper", sizeof(struct rma_helper_launch), play_helper },
};

/* With the mutex: the link to the stream's oldest launch, or the list's end. */
static struct launch **oldest_of(gantry_cu_stream stream)
{
    struct launch **link = &launches;

    while (*link && (*link)->stream != stream)
        link = &(*link)->next;
    return link;
}

static void *run(void *argument)
{
    struct launch *launch = argument;

    pthread_mutex_lock(&mutex);
    while (is_full || *oldest_of(launch->stream) != launch)
        pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);

    launch->function->play(launch->parameter);

    pthread_mutex_lock(&mutex);
    *oldest_of(launch->stream) = launch->next;
    free(launch);
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int cuLaunchKernel(gantry_cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   gantry_cu_stream stream, void **parameters, void **extra)
{
    ENTER_CONTEXT(context);
    NEED(function && parameters && !extra && shared_bytes == 0);
    NEED(grid_x * grid_y * grid_z > 0 && block_x * block_y * block_z - 1 < 1024);
    NEED(gpu_stream_owner((struct gpu_stream *)stream) == context);

    struct launch *launch = calloc(1, sizeof(*launch));
    pthread_t thread;

    if (!launch)
        return GPU_OUT_OF_MEMORY;
    launch->stream = stream;
    launch->function = function;
    memcpy(launch->parameter, parameters[0], function->parameter_bytes);
    pthread_mutex_lock(&mutex);
    *oldest_of(NULL) = launch;
    pthread_mutex_unlock(&mutex);
    if (pthread_create(&thread, NULL, run, launch) != 0)
        gpu_violation("cannot start a thread");
    pthread_detach(thread);
    return 0;
}

bool driver_has_launches(gantry_cu_stream stream, bool waits)
{
    pthread_mutex_lock(&mutex);
    while (waits && *oldest_of(stream))
        pthread_cond_wait(&changed, &mutex);
    bool has_any = *oldest_of(stream) != NULL;

    pthread_mutex_unlock(&mutex);
    return has_any;
}

void driver_check_copy(uintptr_t to, uintptr_t from)
{
    if (is_full && gpu_is_device_memory(to, 1) && gpu_is_device_memory(from, 1) &&
        gpu_describe(to).device == gpu_describe(from).device)
        gpu_violation("a copy within one GPU runs as a kernel, and the GPU is full");
}

void fake_cuda_fill_gpu(bool full)
{
    pthread_mutex_lock(&mutex);
    is_full = full;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
}

void fake_cuda_limit_blocks(unsigned blocks)
{
    resident_blocks = blocks;
}

void fake_cuda_hold_adds(bool held)
{
    are_adds_held = held;
}

void fake_cuda_preempt(uint64_t ns)
{
    preempted_ns = ns;
}

size_t fake_cuda_kernel_copies(void)
{
    return jobs_done;
}

int cuModuleLoadData(gantry_cu_module *out, const void *image)
{
    ENTER_CONTEXT(context);
    NEED(out && image && strstr(image, ".target sm_"));
    if (!(*out = malloc(sizeof(**out))))
        return GPU_OUT_OF_MEMORY;
    (*out)->text = image;
    return 0;
}

int cuModuleUnload(gantry_cu_module module)
{
    free(module);
    ENTER_CONTEXT(context);
    return 0;
}

int cuModuleGetFunction(gantry_cu_function *out, gantry_cu_module module, const char *name)
{
    ENTER();
    NEED(out && module && name);
    for (size_t i = 0; i < GANTRY_LENGTH(functions); i++) {
        if (strcmp(name, functions[i].entry) == 0 && strstr(module->text, name)) {
            *out = &functions[i];
            return 0;
        }
    }
    return GPU_NOT_FOUND;
}
