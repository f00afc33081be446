#include "handle/fixture.h"
#include "util/clock.h"

static size_t workspace_bytes(gantry_cu_stream stream)
{
    return fake_cublas_use(get_cublas(NULL, stream)).workspace_bytes;
}

static void each_stream_has_its_own_stable_workspace(void)
{
    fake_cuda_use_device(0);

    gantry_cu_stream streams[] = { new_stream(), new_stream(), NULL, PER_THREAD_STREAM };
    void *workspaces[4];

    for (int i = 0; i < 4; i++) {
        workspaces[i] = get_workspace(NULL, streams[i]);
        assert_true(fake_cuda_is_device_memory(workspaces[i], 32 * MIB));
        for (int other = 0; other < i; other++)
            assert_ptr_not_equal(workspaces[i], workspaces[other]);
    }
    for (int i = 0; i < 4; i++) {
        /* What much code does before each call, and what drops the workspace. */
        OK(cublasSetStream_v2(get_cublas(NULL, streams[i]), streams[i]));
        assert_ptr_equal(get_workspace(NULL, streams[i]), workspaces[i]);
    }
    assert_ptr_equal(get_workspace(NULL, (gantry_cu_stream)GANTRY_CU_STREAM_LEGACY), workspaces[2]);
    assert_int_equal(fake_cublas_live(), 1);
}

static void a_pooled_workspace_stays_with_its_stream(void)
{
    fake_cuda_use_device(0);

    gantry_cu_stream first = new_stream(), second = new_stream();
    void *workspace = on_thread(thread_get_workspace, first);

    assert_ptr_not_equal(on_thread(thread_get_workspace, second), workspace);
    assert_ptr_equal(on_thread(thread_get_workspace, first), workspace);
}

static void *retire(void *stream)
{
    assert_ok(gantry_handles_retire_stream(stream));
    return NULL;
}

static void a_retired_stream_gives_its_workspaces_up(void)
{
    fake_cuda_use_device(0);

    gantry_cu_stream stream = new_stream();
    void *held = get_workspace(NULL, stream), *pooled = on_thread(thread_get_workspace, stream);

    fake_cuda_hold_streams(true);
    OK(cuMemsetD8Async((uintptr_t)held, 0, 8, stream));
    assert_fails(gantry_handles_retire_stream(stream), GANTRY_ERR_NOT_READY, "has work");
    fake_cuda_hold_streams(false);
    fake_cuda_drain();
    begin_capture(stream);
    assert_fails(gantry_handles_retire_stream(stream), GANTRY_ERR_INVALID_STATE, "capturing");
    assert_capture_survives(stream);
    on_thread(retire, stream);
    OK(cuStreamDestroy_v2(stream));
    assert_ptr_equal(on_thread(thread_get_workspace, new_stream()), pooled);
    assert_ptr_equal(get_workspace(NULL, stream = new_stream()), held);

    assert_ok(gantry_handles_retire_stream(stream));
    assert_ok(gantry_handles_trim());
    assert_int_equal(fake_cuda_live().allocations, 0);
}

static void *leave_work_behind(void *stream)
{
    void *workspace = get_workspace(NULL, stream);

    OK(cuMemsetD8Async((uintptr_t)workspace, 0, 8, stream));
    return workspace;
}

static void *capture_per_thread_stream(void *unused)
{
    void *workspace = get_workspace(NULL, PER_THREAD_STREAM);

    (void)unused;
    begin_capture(PER_THREAD_STREAM);
    get_cublas(NULL, PER_THREAD_STREAM);
    assert_capture_survives(PER_THREAD_STREAM);
    return workspace;
}

static void a_finished_threads_default_workspace_is_reused_when_safe(void)
{
    fake_cuda_use_device(0);
    fake_cuda_hold_streams(true);

    void *busy = on_thread(leave_work_behind, PER_THREAD_STREAM);

    assert_ptr_not_equal(on_thread(thread_get_workspace, PER_THREAD_STREAM), busy);
    fake_cuda_hold_streams(false);
    fake_cuda_drain();

    void *in_a_graph = on_thread(capture_per_thread_stream, NULL);

    for (int i = 0; i < 20; i++)
        assert_ptr_not_equal(on_thread(thread_get_workspace, PER_THREAD_STREAM), in_a_graph);
    assert_int_equal(stats().workspaces.created, 2);
}

static void *use_scope_on_per_thread_stream(void *scope)
{
    return get_workspace(scope, PER_THREAD_STREAM);
}

static void a_scope_reuses_those_of_finished_threads_only(void)
{
    gantry_scope *scope = NULL;

    assert_ok(gantry_scope_attach("key", NULL, &scope));

    void *mine = use_scope_on_per_thread_stream(scope);

    for (int i = 0; i < 20; i++)
        assert_ptr_not_equal(on_thread(use_scope_on_per_thread_stream, scope), mine);
    assert_int_equal(stats().workspaces.created, 2);
    gantry_scope_detach(scope);
}

static void *release_streams_later(void *unused)
{
    while (!fake_cuda_calls("cuCtxSynchronize"))
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    fake_cuda_hold_streams(false);
    return unused;
}

static void trim_waits_for_the_work_of_finished_threads(void)
{
    struct ledger ledger = { 0 };

    assert_ok(gantry_handles_configure(
        &GANTRY_SIZED(gantry_handles_opts, .allocator = ledger_allocator(&ledger))));
    fake_cuda_use_device(0);
    fake_cuda_hold_streams(true);
    on_thread(leave_work_behind, new_stream());
    get_cublas(NULL, NULL); /* takes the handle, whose destroy would wait too */

    pthread_t thread = start_thread(release_streams_later, NULL);

    assert_ok(gantry_handles_trim());
    assert_int_equal(ledger.released, 32 * MIB);
    pthread_join(thread, NULL);
}

static void the_default_size_follows_the_gpu(void)
{
    setenv("GANTRY_TEST_CUDA_ATTRIBUTES", "75@1=8,75@2=10", 1);
    for (int device = 0; device < 3; device++) {
        fake_cuda_use_device(device);
        assert_int_equal(workspace_bytes(NULL), device == 1 ? 4 * MIB : 32 * MIB);
    }
}

static void options_beat_the_setting_and_leave_held_workspaces(void)
{
    setenv("GANTRY_WORKSPACE_BYTES", " 1.5M ", 1);
    assert_int_equal(workspace_bytes(NULL), 3 * MIB / 2);
    assert_ok(gantry_handles_configure(&GANTRY_SIZED(gantry_handles_opts, .workspace_bytes = 999)));
    assert_int_equal(workspace_bytes(new_stream()), 999);
    assert_int_equal(workspace_bytes(NULL), 3 * MIB / 2);
    gantry_handles_release();
    assert_int_equal(workspace_bytes(NULL), 999);
    assert_ok(gantry_handles_configure(NULL));
    assert_int_equal(workspace_bytes(new_stream()), 3 * MIB / 2);
}

static void no_workspace_is_made_unless_wanted(void)
{
    gantry_cublaslt_handle lt;
    gantry_cudnn_handle cudnn;

    assert_ok(gantry_cublaslt_get(NULL, NULL, &lt, NULL));
    assert_ok(gantry_cudnn_get(NULL, NULL, &cudnn, NULL));
    assert_int_equal(fake_cuda_live().allocations, 0);
}

static void a_setting_of_zero_leaves_the_workspace_to_cublas(void)
{
    setenv("GANTRY_WORKSPACE_BYTES", "0", 1);
    assert_ok(gantry_handles_warm(NULL));
    get_all(NULL, NULL);
    assert_int_equal(fake_cuda_calls("cuMemAlloc_v2") + fake_cuda_calls("cublasSetWorkspace_v2"),
                     0);
}

static void the_callers_allocator_is_used_and_checked(void)
{
    struct ledger ledger = { .refuses = true, .offset = 128 };
    gantry_cublas_handle handle;

    assert_ok(gantry_handles_configure(
        &GANTRY_SIZED(gantry_handles_opts, .allocator = ledger_allocator(&ledger))));
    assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_NO_MEMORY, "gave NULL");
    ledger.refuses = false;
    assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_INVALID_ARGUMENT, "aligned");
    ledger.offset = 256;

    gantry_cu_stream stream = new_stream();

    get_all(NULL, stream);
    assert_ptr_equal(ledger.stream, stream);
    assert_ok(gantry_handles_configure(NULL));
    assert_ok(gantry_handles_shutdown());
    assert_true(ledger.allocated == 64 * MIB && ledger.released == 64 * MIB);
}

static void the_callers_memory_is_lent_and_never_kept(void)
{
    void *ours = get_workspace(NULL, NULL);
    gantry_cu_stream stream = new_stream();
    gantry_cu_pointer address;

    OK(cuMemAlloc_v2(&address, 4096));

    char *theirs = (char *)address;

    for (size_t offset = 0; offset <= 256; offset += 256) {
        assert_ok(gantry_handles_set_workspace(NULL, NULL, theirs + offset, 1000));
        assert_ptr_equal(get_workspace(NULL, NULL), theirs + offset);
        assert_int_equal(workspace_bytes(NULL), 1000);
    }
    assert_ok(gantry_handles_set_workspace(NULL, NULL, NULL, 0));
    assert_ptr_equal(get_workspace(NULL, NULL), ours);

    begin_capture(stream);
    assert_ok(gantry_handles_set_workspace(NULL, stream, theirs, 4096));
    assert_ptr_equal(get_workspace(NULL, stream), theirs);
    assert_capture_survives(stream);
    assert_int_equal(stats().workspace_bytes, 32 * MIB);
    gantry_handles_release();
    assert_ptr_not_equal(get_workspace(NULL, stream), theirs);
    assert_ok(gantry_handles_set_workspace(NULL, stream, theirs, 4096));
    assert_ok(gantry_handles_shutdown());
    assert_int_equal(fake_cuda_live().bytes, 4096);
}

int run_workspace_tests(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(each_stream_has_its_own_stable_workspace),
        isolated_test(a_pooled_workspace_stays_with_its_stream),
        isolated_test(a_retired_stream_gives_its_workspaces_up),
        isolated_test(a_finished_threads_default_workspace_is_reused_when_safe),
        isolated_test(a_scope_reuses_those_of_finished_threads_only),
        isolated_test(trim_waits_for_the_work_of_finished_threads),
        isolated_test(the_default_size_follows_the_gpu),
        isolated_test(options_beat_the_setting_and_leave_held_workspaces),
        isolated_test(no_workspace_is_made_unless_wanted),
        isolated_test(a_setting_of_zero_leaves_the_workspace_to_cublas),
        isolated_test(the_callers_allocator_is_used_and_checked),
        isolated_test(the_callers_memory_is_lent_and_never_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
