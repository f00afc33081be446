/* A communicator of all ranks, a checked all-reduce on it, and the path that Gantry advises. */
#include "tools/check/nccl.h"

#include "tools/check/calls.h"
#include "tools/check/gpu.h"
#include "tools/check/python.h"
#include "tools/launch/nccl_env.h"
#include "util/text.h"

#include <gantry/allreduce.h>
#include <gantry/cuda.h>

#include <string.h>
#include <unistd.h>

#define ELEMENTS ((size_t)256 << 10)
#define SHUTDOWN_MS 3000

static const char debug_advice[] = "Run NCCL_DEBUG=INFO gantry check -v --only nccl to see why";

struct place {
    char host[64];
    char gpu[48];
    bool has_nccl;
};

static bool load_nccl(struct check_worker *worker, enum check_nccl_choice choice,
                      struct check_nccl *nccl)
{
    char file[PATH_MAX];
    const char *path;

    check_doing(worker, "loading NCCL");
    if (choice != CHECK_PYTHON_NCCL && gantry_library_path(GANTRY_LIBRARY_NCCL, &path) == GANTRY_OK)
        return true;
    nccl->is_pythons = choice != CHECK_SYSTEM_NCCL && check_python_find_nccl(worker, file) &&
                       check_python_load_nccl(worker, file);
    return nccl->is_pythons;
}

static gantry_status gather_places(struct check_worker *worker, enum check_nccl_choice choice,
                                   struct check_nccl *nccl, struct place *places)
{
    gantry_cuda_device_info device = { .size = sizeof(device) };
    struct place own = { .has_nccl = load_nccl(worker, choice, nccl) };

    if (own.has_nccl) {
        check_doing(worker, "starting CUDA");
        GANTRY_CHECK(check_gpu_choose(worker, &nccl->device, &device));
        GANTRY_CHECK(check_gpu_use(nccl->device));
    }
    memcpy(own.gpu, device.uuid, sizeof(own.gpu));
    gethostname(own.host, sizeof(own.host) - 1);
    check_doing(worker, "waiting for the other ranks");
    return gantry_job_allgather(worker->job, NULL, GANTRY_ALL_RANKS, "places", &own, sizeof(own),
                                gantry_deadline_after_ms(worker->wait_ms), places);
}

/* NCCL refuses two ranks on one GPU unless it takes them for two hosts. */
static void arrange(const struct check_worker *worker, const struct place *places,
                    struct check_nccl *nccl)
{
    bool is_one_host = true;
    char text[PATH_MAX];

    for (uint32_t i = 0; i < worker->info.world_size; i++) {
        is_one_host &= strcmp(places[i].host, places[0].host) == 0;
        for (uint32_t k = 0; k < i; k++)
            nccl->shares_gpu |= strcmp(places[i].gpu, places[k].gpu) == 0;
    }
    if (nccl->shares_gpu)
        launch_pose_as_host("gantry-check", worker->info.rank, is_one_host);
    else if (is_one_host && !gantry_nccl_setting("NCCL_SOCKET_IFNAME", text))
        setenv("NCCL_SOCKET_IFNAME", "lo", 1);
}

bool check_nccl_prepare(struct check_worker *worker, const char *name,
                        enum check_nccl_choice choice, struct check_nccl *out)
{
    uint32_t ranks = worker->info.world_size, lacking = 0;
    struct place *places = calloc(ranks, sizeof(*places));

    *out = (struct check_nccl){ 0 };
    if (!places) {
        check_report_error(worker, name, gantry_fail(GANTRY_ERR_NO_MEMORY, "out of memory"), NULL);
        return false;
    }
    gantry_status status = gather_places(worker, choice, out, places);

    for (uint32_t i = 0; i < ranks; i++)
        lacking += !places[i].has_nccl;
    if (status != GANTRY_OK)
        check_report_error(worker, name, status, "Mend what the earlier steps found");
    else if (lacking == 0)
        arrange(worker, places, out);
    else if (lacking < ranks)
        check_report(worker, choice == CHECK_PYTHON_NCCL ? CHECK_SKIP : CHECK_FAIL, name,
                     choice == CHECK_PYTHON_NCCL ? NULL : "Give every host the same NCCL",
                     "%u of %u ranks have no NCCL", lacking, ranks);
    else if (choice != CHECK_PYTHON_NCCL)
        check_report(worker, CHECK_SKIP, name, NULL, "NCCL was not found%s",
                     choice == CHECK_SYSTEM_NCCL ? " on the library path" : "");
    free(places);
    return status == GANTRY_OK && lacking == 0;
}

gantry_status check_nccl_connect(struct check_worker *worker, struct check_nccl *nccl)
{
    /* NCCL's start is one long call, which may take twice the timeout of any other wait. */
    gantry_comm_opts opts = { sizeof(opts), (uint32_t)(2 * worker->wait_ms) };

    check_doing(worker, "making an NCCL communicator");
    return gantry_comm_get(worker->job, NULL, GANTRY_ALL_RANKS, &opts, &nccl->comm);
}

void check_nccl_close(struct check_worker *worker, struct check_nccl *nccl)
{
    check_doing(worker, "destroying the communicator");
    gantry_comm_release(nccl->comm);
    gantry_comm_shutdown(worker->job, gantry_deadline_after_ms(SHUTDOWN_MS));
}

static gantry_status all_reduce(struct check_worker *worker, gantry_comm *comm)
{
    static float values[ELEMENTS], sums[ELEMENTS];
    void *buffer;

    check_doing(worker, "running ncclAllReduce");
    for (uint32_t rank = 0; rank < worker->info.world_size; rank++) {
        check_fill_small(values, ELEMENTS, rank);
        for (size_t i = 0; i < ELEMENTS; i++)
            sums[i] += values[i];
    }
    check_fill_small(values, ELEMENTS, worker->info.rank);
    GANTRY_CHECK(check_gpu_upload(values, ELEMENTS, &buffer));
    CHECK_TRY(ncclAllReduce, buffer, buffer, ELEMENTS, CHECK_ncclFloat32, CHECK_ncclSum,
              gantry_comm_nccl(comm), NULL);
    return check_gpu_expect(buffer, sums, ELEMENTS);
}

static gantry_status report_path(struct check_worker *worker, int device)
{
    static const size_t sizes[] = { 64 << 10, 4 << 20, 256 << 20 };
    gantry_path_verdict verdict = { .size = sizeof(verdict) };
    gantry_allreduce_advice advice[GANTRY_LENGTH(sizes)];
    struct check_result result = { CHECK_PASS, "nccl.path" };
    struct check_fact *fact = result.facts;
    char detail[512] = "", size[16];

    check_doing(worker, "surveying the paths between the GPUs");
    GANTRY_CHECK(gantry_path_survey(worker->job, NULL, GANTRY_ALL_RANKS, "path", device,
                                    gantry_deadline_after_ms(worker->wait_ms), &verdict));
    for (size_t i = 0; i < GANTRY_LENGTH(sizes); i++) {
        advice[i].size = sizeof(advice[i]);
        GANTRY_CHECK(gantry_allreduce_advise(&verdict, sizes[i], NULL, &advice[i]));
        const char *path = gantry_allreduce_path_name(advice[i].path);

        gantry_text_append(detail, sizeof(detail), "%s%s for %s", i ? ", " : "", path,
                           gantry_text_from_bytes(sizes[i], size));
        *fact++ = (struct check_fact){ "choices", NULL, CHECK_ROW };
        *fact++ = (struct check_fact){ "bytes", NULL, CHECK_INTEGER, (double)sizes[i] };
        *fact++ = (struct check_fact){ "path", path };
        *fact++ = (struct check_fact){ "reason", advice[i].reason };
    }
    if (verdict.obstacle[0])
        check_send(worker, result, "all-reduce with NCCL at every size: %s", verdict.obstacle);
    else
        check_send(worker, result, "all-reduce over NVLink: %s", detail);
    return GANTRY_OK;
}

static void run(struct check_worker *worker)
{
    const char *name = check_all_reduce.name;
    struct check_nccl nccl;
    gantry_status status;
    char size[16];

    if (!check_nccl_prepare(worker, name, CHECK_ANY_NCCL, &nccl))
        return;
    if ((status = check_nccl_connect(worker, &nccl)) != GANTRY_OK ||
        (status = all_reduce(worker, nccl.comm)) != GANTRY_OK) {
        check_report_error(worker, name, status, debug_advice);
        return;
    }
    check_report(worker, CHECK_PASS, name, NULL, "%u ranks%s summed %s%s; every element checked",
                 worker->info.world_size,
                 nccl.shares_gpu ? ", posing as hosts to share a GPU," : "",
                 gantry_text_from_bytes(ELEMENTS * sizeof(float), size),
                 nccl.is_pythons ? " with Python's NCCL" : "");
    if ((status = report_path(worker, nccl.device)) != GANTRY_OK)
        check_report_error(worker, "nccl.path", status, "Mend what the earlier steps found");
    check_nccl_close(worker, &nccl);
}

const struct check_step check_all_reduce = {
    .name = "nccl.all-reduce",
    .heading = "NCCL",
    .timeout_ms = 60000,
    .needs_gpu = true,
    .is_collective = true,
    .run = run,
    .advice = debug_advice,
};
