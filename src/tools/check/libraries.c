/* Which copy and version of each library would be used, and whether they suit each other. */
#include "tools/check/calls.h"
#include "tools/check/python.h"
#include "tools/check/steps.h"
#include "tools/launch/nccl_env.h"
#include "util/text.h"

#include <gantry/version.h>

#include <dlfcn.h>
#include <string.h>

#define KERNEL_MODULE_VERSION "/sys/module/nvidia/version"
#define PLUGIN "libraries.plugin"
#define PYTHON_NCCL "libraries.nccl.python"
#define VERSIONS "libraries.versions"

static const struct subject {
    gantry_library library;
    const char *name;
    const char *setting;
    const char *purpose; /* NULL: not worth a line if it is absent */
} subjects[] = {
    { GANTRY_LIBRARY_CUDA, "libraries.cuda", "GANTRY_CUDA_LIBRARY", "comes with NVIDIA's driver" },
    { GANTRY_LIBRARY_NVML, "libraries.nvml", "GANTRY_NVML_LIBRARY", "comes with NVIDIA's driver" },
    { GANTRY_LIBRARY_CUDART, "libraries.cudart", "GANTRY_CUDART_LIBRARY", NULL },
    { GANTRY_LIBRARY_CUBLAS, "libraries.cublas", "GANTRY_CUBLAS_LIBRARY", "is for shared handles" },
    { GANTRY_LIBRARY_CUBLASLT, "libraries.cublaslt", "GANTRY_CUBLASLT_LIBRARY",
      "is for shared handles" },
    { GANTRY_LIBRARY_CUDNN, "libraries.cudnn", "GANTRY_CUDNN_LIBRARY", "is for shared handles" },
    { GANTRY_LIBRARY_NCCL, "libraries.nccl", "GANTRY_NCCL_LIBRARY",
      "is for communicators and GIN" },
    { GANTRY_LIBRARY_HIP, "libraries.hip", "GANTRY_HIP_LIBRARY", NULL },
    { GANTRY_LIBRARY_OFI, "libraries.libfabric", "GANTRY_OFI_LIBRARY",
      "carries puts between hosts" },
    { GANTRY_LIBRARY_UCX, "libraries.ucx", "GANTRY_UCX_LIBRARY",
      "carries puts between hosts that lack libfabric" },
    { GANTRY_LIBRARY_PMIX, "libraries.pmix", "GANTRY_PMIX_LIBRARY",
      "introduces ranks under mpirun and srun" },
};

const char *check_library_setting(gantry_library library)
{
    for (size_t i = 0; i < GANTRY_LENGTH(subjects); i++) {
        if (subjects[i].library == library)
            return subjects[i].setting;
    }
    return "";
}

/* By gantry_library. What is absent or unknown is "" and 0. */
static struct copy {
    char file[PATH_MAX]; /* with links followed */
    gantry_library_version_info version;
} copies[GANTRY_LIBRARY_OFI + 1];

/* The driver's files end with its version: libcuda.so.580.178.04. Otherwise "". */
static const char *driver_version_of(gantry_library library)
{
    const char *name = strrchr(copies[library].file, '/');
    const char *suffix = name ? strstr(name, ".so.") : NULL;

    return suffix && strtoul(suffix + 4, NULL, 10) >= 100 ? suffix + 4 : "";
}

/* Asking NVML starts the driver, which may hang; a snapshot survives that. A driver that does not
 * start is for the health step to report, and no fault of this file. */
static gantry_status ask_nvml_version(gantry_library_version_info *out)
{
    static const gantry_field field = GANTRY_FIELD_NVML_VERSION;
    const char *text = driver_version_of(GANTRY_LIBRARY_NVML);
    gantry_snapshot *snapshot = NULL;
    gantry_status status = GANTRY_OK;

    if (!text[0]) {
        status = gantry_snapshot_take(
            NULL, &GANTRY_SIZED(gantry_snapshot_opts, .fields = &field, .field_count = 1),
            &snapshot);
        if (status != GANTRY_OK)
            return status == GANTRY_ERR_NO_SYMBOL ? status : GANTRY_OK;
        status = gantry_item_text(gantry_snapshot_host(snapshot), field, &text);
    }
    snprintf(out->text, sizeof(out->text), "%.63s", text);
    gantry_snapshot_free(snapshot);
    return status;
}

/* A runtime may refuse without a driver, as CUDA 11's does. Other steps judge the driver. */
static gantry_status ask_version(gantry_library library, gantry_library_version_info *out)
{
    bool is_runtime = library == GANTRY_LIBRARY_CUDART || library == GANTRY_LIBRARY_HIP;

    out->size = sizeof(*out);
    gantry_status status = library == GANTRY_LIBRARY_NVML ? ask_nvml_version(out)
                                                          : gantry_library_version(library, out);

    if (status == GANTRY_ERR_NOT_SUPPORTED || (is_runtime && status == GANTRY_ERR_VENDOR))
        return GANTRY_OK;
    return status;
}

static void report_found(struct check_worker *worker, const char *name, const char *version,
                         const char *file)
{
    struct check_result result = {
        CHECK_PASS, name, .facts = { { "version", version[0] ? version : NULL }, { "path", file } }
    };

    check_send(worker, result, "%-12s %s", version[0] ? version : "?", file);
}

static void report_absent(struct check_worker *worker, const struct subject *subject,
                          const char *name)
{
    const char *chosen = getenv(subject->setting);
    char advice[128];

    snprintf(advice, sizeof(advice), "Correct %s, or unset it", subject->setting);
    if (chosen && chosen[0])
        check_report(worker, CHECK_WARN, name, advice, "%s", gantry_last_error());
    else if (subject->purpose)
        check_send(worker,
                   (struct check_result){ CHECK_SKIP, name,
                                          .facts = { { "search", gantry_last_error() } } },
                   "not found; it %s", subject->purpose);
}

static void report_no_version(struct check_worker *worker, const struct subject *subject,
                              const char *file)
{
    char advice[128];

    snprintf(advice, sizeof(advice), "Reinstall it, or name another copy in %s", subject->setting);
    check_send(worker,
               (struct check_result){ CHECK_WARN, subject->name, .advice = advice,
                                      .facts = { { "version", NULL }, { "path", file } } },
               "%s gives no version: %s", file, gantry_last_error());
}

static void report_subject(struct check_worker *worker, const struct subject *subject)
{
    struct copy *copy = &copies[subject->library];
    const char *name = subject->name, *path;

    if (!check_begin_part(worker, name))
        return;
    check_doing(worker, "loading %s", gantry_library_name(subject->library));
    if (gantry_library_path(subject->library, &path) != GANTRY_OK) {
        report_absent(worker, subject, name);
        return;
    }
    if (!realpath(path, copy->file))
        snprintf(copy->file, sizeof(copy->file), "%s", path);
    if (strstr(copy->file, "/stubs/"))
        check_report(worker, CHECK_WARN, name, "Take the stubs folder out of LD_LIBRARY_PATH",
                     "%s is the toolkit's stub, which is only for linking", copy->file);
    else if (ask_version(subject->library, &copy->version) != GANTRY_OK)
        report_no_version(worker, subject, copy->file);
    else
        report_found(worker, name, copy->version.text, copy->file);
}

static void report_plugin(struct check_worker *worker)
{
    static const char name[] = PLUGIN, advice[] = "Build or install Gantry again";
    char path[PATH_MAX];

    if (!check_begin_part(worker, name))
        return;
    check_doing(worker, "loading Gantry's NCCL plugin");
    if (gantry_nccl_plugin_find(path) != GANTRY_OK)
        check_report(worker, CHECK_WARN, name, advice, "%s", gantry_last_error());
    else if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
        check_report(worker, CHECK_FAIL, name, advice, "%s", dlerror());
    else
        report_found(worker, name, gantry_version(), path);
}

static void report_python_nccl(struct check_worker *worker)
{
    char path[PATH_MAX], version[32] = "";
    int code;

    if (!check_begin_part(worker, PYTHON_NCCL) || !check_python_find_nccl(worker, path))
        return;
    void *library = check_python_load_nccl(worker, path);
    void *ask = library ? dlsym(library, "ncclGetVersion") : NULL;

    if (ask && ((int (*)(int *))ask)(&code) == 0)
        snprintf(version, sizeof(version), "%d.%d.%d", code / 10000, code / 100 % 100, code % 100);
    if (version[0])
        report_found(worker, PYTHON_NCCL, version, path);
    else if (library)
        check_report(worker, CHECK_WARN, PYTHON_NCCL, "Reinstall that package",
                     "%s gives no version", path);
    else
        check_report(worker, CHECK_WARN, PYTHON_NCCL, "Reinstall that package", "%s",
                     gantry_last_error());
}

static bool differ(const char *a, const char *b)
{
    return a[0] && b[0] && strcmp(a, b) != 0;
}

/* Each of these reports its mismatches, and returns whether it found any. */

static bool compare_driver_parts(struct check_worker *worker)
{
    static const char advice[] =
        "If the driver was upgraded since the last boot, reboot; otherwise "
        "remove the other driver's files";
    const char *nvml = driver_version_of(GANTRY_LIBRARY_NVML);
    /* A forward-compatibility package brings a libcuda that is meant to be newer. */
    const char *cuda = strstr(copies[GANTRY_LIBRARY_CUDA].file, "compat")
                           ? ""
                           : driver_version_of(GANTRY_LIBRARY_CUDA);
    FILE *file = nvml[0] ? fopen(KERNEL_MODULE_VERSION, "re") : NULL;
    char module[64] = "";

    if (file) {
        if (fscanf(file, "%63s", module) != 1)
            module[0] = '\0';
        fclose(file);
    }
    if (differ(nvml, cuda))
        check_report(worker, CHECK_WARN, VERSIONS, advice,
                     "NVML is of driver %s, but libcuda of driver %s", nvml, cuda);
    else if (differ(nvml, module))
        check_report(worker, CHECK_WARN, VERSIONS, advice,
                     "NVML is of driver %s, but the kernel module is %s", nvml, module);
    return differ(nvml, cuda) || differ(nvml, module);
}

/* The major version of CUDA that a library was built for; 0 if it does not tell. */
static uint32_t toolkit_of(gantry_library library)
{
    void *ask = NULL;

    if (library == GANTRY_LIBRARY_CUDART || library == GANTRY_LIBRARY_CUBLAS)
        return copies[library].version.major;
    if (library == GANTRY_LIBRARY_CUDNN && copies[library].file[0])
        ask = check_symbol(library, "cudnnGetCudartVersion");
    return ask ? (uint32_t)(((size_t(*)(void))ask)() / 1000) : 0;
}

static bool compare_with_driver(struct check_worker *worker)
{
    const gantry_library_version_info *driver = &copies[GANTRY_LIBRARY_CUDA].version;
    bool has_mismatch = false;

    for (const struct subject *it = subjects; it < subjects + GANTRY_LENGTH(subjects); it++) {
        uint32_t toolkit = toolkit_of(it->library);
        char advice[160];

        if (driver->major == 0 || toolkit <= driver->major)
            continue;
        snprintf(advice, sizeof(advice), "Upgrade the driver, or name a build for CUDA %u in %s",
                 driver->major, it->setting);
        check_report(worker, CHECK_WARN, VERSIONS, advice,
                     "%s is built for CUDA %u, but the driver supports only CUDA %s",
                     gantry_library_name(it->library), toolkit, driver->text);
        has_mismatch = true;
    }
    return has_mismatch;
}

static bool compare_cublas_halves(struct check_worker *worker)
{
    const gantry_library_version_info *blas = &copies[GANTRY_LIBRARY_CUBLAS].version;
    const gantry_library_version_info *lt = &copies[GANTRY_LIBRARY_CUBLASLT].version;

    if (!blas->major || !lt->major || (blas->major == lt->major && blas->minor == lt->minor))
        return false;
    check_report(worker, CHECK_WARN, VERSIONS,
                 "Take both from one package; look at the order of LD_LIBRARY_PATH",
                 "cuBLAS is %s, but cuBLASLt is %s", blas->text, lt->text);
    return true;
}

static const char *part_at(size_t position)
{
    static const char *const others[] = { PYTHON_NCCL, PLUGIN, VERSIONS, NULL };
    size_t count = GANTRY_LENGTH(subjects);

    return position < count ? subjects[position].name : others[position - count];
}

static void run(struct check_worker *worker)
{
    for (size_t i = 0; i < GANTRY_LENGTH(subjects); i++)
        report_subject(worker, &subjects[i]);
    report_python_nccl(worker);
    report_plugin(worker);
    if (!check_begin_part(worker, VERSIONS))
        return;
    check_doing(worker, "comparing versions");
    bool has_mismatch = compare_driver_parts(worker);

    has_mismatch |= compare_with_driver(worker);
    has_mismatch |= compare_cublas_halves(worker);
    if (!has_mismatch && copies[GANTRY_LIBRARY_CUDA].version.major)
        check_report(worker, CHECK_PASS, VERSIONS, NULL,
                     "no mismatch with the driver or each other");
}

static const char *nccl_version_in(const struct check_log *log)
{
    struct check_message message;
    const struct check_result *result = &message.result;

    for (size_t at = 0; check_log_next(log, &at, &message);) {
        if (message.kind == CHECK_RESULT && result->verdict == CHECK_PASS &&
            strcmp(result->name, "libraries.nccl") == 0 && result->facts[0].text)
            return result->facts[0].text;
    }
    return "";
}

/* Ranks with different NCCLs refuse each other, or hang. */
static gantry_status conclude(const struct check_step *step, const struct check_log *logs,
                              uint32_t ranks, struct check_output *output)
{
    const char *first = nccl_version_in(logs);
    char detail[256] = "";

    (void)step;
    for (uint32_t rank = 1; rank < ranks && !detail[0]; rank++) {
        if (differ(first, nccl_version_in(&logs[rank])))
            gantry_text_append(detail, sizeof(detail), "rank 0 has NCCL %s, but rank %u has %s",
                               first, rank, nccl_version_in(&logs[rank]));
    }
    if (detail[0])
        check_publish(output, CHECK_WARN, VERSIONS, "Give every host the same NCCL", detail);
    return GANTRY_OK;
}

const struct check_step check_libraries = {
    .name = "libraries",
    .heading = "Libraries",
    .timeout_ms = 30000,
    .part_at = part_at,
    .run = run,
    .conclude = conclude,
    .advice = "Reinstall that library; gantry env lists the settings that name another copy",
};
