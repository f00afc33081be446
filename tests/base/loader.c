#include "suites.h"

#include "base/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#define SOUND_SYMBOLS(X)                       \
    X(copyMajor, GANTRY_REQUIRED, int, (void)) \
    X(copyNewer, GANTRY_OPTIONAL, int, (void))
#define LACKING_SYMBOLS(X)                     \
    X(copyFirst, GANTRY_REQUIRED, int, (void)) \
    X(copyMajor, GANTRY_REQUIRED, int, (void)) \
    X(copyLast, GANTRY_REQUIRED, int, (void))

struct gantry_sound {
    SOUND_SYMBOLS(GANTRY_AS_MEMBER)
};
struct gantry_lacking {
    LACKING_SYMBOLS(GANTRY_AS_MEMBER)
};

/* clang-format off */
static GANTRY_DEFINE_LOADER(sound, GANTRY_LIBRARY_CUBLAS, SOUND_SYMBOLS)
static GANTRY_DEFINE_LOADER(lacking, GANTRY_LIBRARY_CUBLAS, LACKING_SYMBOLS)

static void *load(void *out)
/* clang-format on */
{
    assert_ok(gantry_sound_load(out));
    return NULL;
}

static int major_in_use(void)
{
    const struct gantry_sound *api;

    assert_ok(gantry_sound_load(&api));
    return api->copyMajor();
}

/* By its path and privately, as Python loads PyTorch's. */
static void load_as_the_host_program(const char *library)
{
    assert_non_null(dlopen(test_build_path(library), RTLD_NOW | RTLD_LOCAL));
}

static void the_copy_already_loaded_beats_a_newer_one_on_the_path(void)
{
    load_as_the_host_program(OLD_CUBLAS);
    assert_int_equal(major_in_use(), 12);
    assert_null(dlopen("libcublas.so.13", RTLD_LAZY | RTLD_NOLOAD));
}

static void the_search_path_serves_otherwise_and_the_choice_stays(void)
{
    const char *path;

    assert_null(gantry_loader_find_loaded(GANTRY_LIBRARY_CUBLAS));
    assert_int_equal(major_in_use(), 13);
    load_as_the_host_program(OLD_CUBLAS);
    assert_ok(gantry_library_path(GANTRY_LIBRARY_CUBLAS, &path));
    assert_contains(path, "copies/13/libcublas.so.13");
}

static void a_setting_beats_the_copy_already_loaded(void)
{
    setenv("GANTRY_CUBLAS_LIBRARY", test_build_path(OLD_CUBLAS), 1);
    load_as_the_host_program(NEW_CUBLAS);
    assert_int_equal(major_in_use(), 12);
}

static void a_missing_file_is_named_and_not_remembered(void)
{
    char folder[] = "/tmp/gantry-loader-XXXXXX", path[64];
    const struct gantry_sound *api;

    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof(path), "%s/late.so", folder);
    setenv("GANTRY_CUBLAS_LIBRARY", path, 1);
    assert_fails(gantry_sound_load(&api), GANTRY_ERR_NO_LIBRARY, "GANTRY_CUBLAS_LIBRARY");
    assert_contains(gantry_last_error(), path);
    assert_int_equal(symlink(test_build_path(OLD_CUBLAS), path), 0);
    assert_int_equal(major_in_use(), 12);
    unlink(path);
    rmdir(folder);
}

/* A machine lacks one of the two vendors' drivers, or both. */
static void a_failed_search_lists_what_was_tried(void)
{
    const char *path;

    for (gantry_library library = 0; gantry_library_name(library); library++) {
        bool is_driver = library == GANTRY_LIBRARY_NVML || library == GANTRY_LIBRARY_HSA;

        if (!is_driver || gantry_library_path(library, &path) == GANTRY_OK)
            continue;
        assert_contains(gantry_last_error(), "not found: tried lib");
        assert_contains(gantry_last_error(), "_LIBRARY can name the file");
    }
}

static void optional_symbols_are_null_and_required_ones_all_named(void)
{
    const struct gantry_lacking *lacking;
    const struct gantry_sound *sound;
    void *symbol;

    assert_fails(gantry_lacking_load(&lacking), GANTRY_ERR_NO_SYMBOL, "lacks copyFirst, copyLast");
    assert_ok(gantry_sound_load(&sound));
    assert_null(sound->copyNewer);
    assert_ok(gantry_library_symbol(GANTRY_LIBRARY_CUBLAS, "copyMajor", &symbol));
    assert_ptr_equal(symbol, sound->copyMajor);
    assert_fails(gantry_library_symbol(GANTRY_LIBRARY_CUBLAS, "other", &symbol),
                 GANTRY_ERR_NO_SYMBOL, "lacks other");
    assert_fails(gantry_library_symbol(99, "x", &symbol), GANTRY_ERR_INVALID_ARGUMENT, "99");
}

static void racing_threads_get_one_table(void)
{
    const struct gantry_sound *tables[8];
    pthread_t threads[GANTRY_LENGTH(tables)];

    load_as_the_host_program(OLD_CUBLAS);
    for (size_t i = 0; i < GANTRY_LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load, &tables[i]), 0);
    for (size_t i = 0; i < GANTRY_LENGTH(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_ptr_equal(tables[i], tables[0]);
    }
}

int test_loader(void)
{
    const struct CMUnitTest loader_tests[] = {
        isolated_test(the_copy_already_loaded_beats_a_newer_one_on_the_path),
        isolated_test(the_search_path_serves_otherwise_and_the_choice_stays),
        isolated_test(a_setting_beats_the_copy_already_loaded),
        isolated_test(a_missing_file_is_named_and_not_remembered),
        isolated_test(a_failed_search_lists_what_was_tried),
        isolated_test(optional_symbols_are_null_and_required_ones_all_named),
        isolated_test(racing_threads_get_one_table),
    };

    return cmocka_run_group_tests(loader_tests, NULL, NULL);
}
