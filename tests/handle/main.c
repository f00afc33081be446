#include "handle/fixture.h"

gantry_cu_stream new_stream(void)
{
    gantry_cu_stream stream;

    OK(cuStreamCreate(&stream, GANTRY_CU_STREAM_NON_BLOCKING));
    return stream;
}

gantry_cublas_handle get_cublas(gantry_scope *scope, gantry_cu_stream stream)
{
    gantry_cublas_handle handle;

    assert_ok(gantry_cublas_get(scope, stream, &handle));
    assert_ptr_equal(fake_cublas_use(handle).stream, stream);
    return handle;
}

void *get_workspace(gantry_scope *scope, gantry_cu_stream stream)
{
    return fake_cublas_use(get_cublas(scope, stream)).workspace;
}

void get_all(gantry_scope *scope, gantry_cu_stream stream)
{
    gantry_workspace for_lt, for_cudnn;
    gantry_cublaslt_handle lt;
    gantry_cudnn_handle cudnn;
    void *workspace = get_workspace(scope, stream);

    assert_ok(gantry_cublaslt_get(scope, stream, &lt, &for_lt));
    fake_cublaslt_use(lt);
    assert_ok(gantry_cudnn_get(scope, stream, &cudnn, &for_cudnn));
    assert_ptr_equal(fake_cudnn_use(cudnn), stream);
    assert_true(for_lt.data == workspace && for_cudnn.data == workspace);
}

gantry_handles_info stats(void)
{
    gantry_handles_info found = { sizeof(found) };

    assert_ok(gantry_handles_describe(&found));

    const gantry_handle_counts kinds[] = { found.cublas, found.cublaslt, found.cudnn,
                                           found.workspaces };

    for (size_t i = 0; i < GANTRY_LENGTH(kinds); i++)
        assert_int_equal(kinds[i].created,
                         kinds[i].held + kinds[i].pooled + kinds[i].destroyed + kinds[i].abandoned);
    return found;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    OK(pthread_create(&thread, NULL, run, argument));
    return thread;
}

void *on_thread(void *(*run)(void *), void *argument)
{
    void *result;

    OK(pthread_join(start_thread(run, argument), &result));
    return result;
}

void *thread_get_all(void *stream)
{
    get_all(NULL, stream);
    return get_cublas(NULL, stream);
}

void *thread_get_workspace(void *stream)
{
    return get_workspace(NULL, stream);
}

void begin_capture(gantry_cu_stream stream)
{
    OK(cuStreamBeginCapture_v2(stream, 0));
}

void assert_capture_survives(gantry_cu_stream stream)
{
    struct CUgraph_st *graph;

    OK(cuStreamEndCapture(stream, &graph));
}

static void *ledger_allocate(void *user, size_t bytes, gantry_cu_stream stream)
{
    struct ledger *ledger = user;
    gantry_cu_pointer address;

    if (ledger->refuses)
        return NULL;
    OK(cuMemAlloc_v2(&address, bytes + ledger->offset));
    ledger->allocated += bytes;
    ledger->stream = stream;
    return (char *)address + ledger->offset;
}

static void ledger_release(void *user, void *data, size_t bytes)
{
    struct ledger *ledger = user;

    OK(cuMemFree_v2((uintptr_t)data - ledger->offset));
    ledger->released += bytes;
}

gantry_allocator ledger_allocator(struct ledger *ledger)
{
    return (gantry_allocator){ ledger_allocate, ledger_release, ledger };
}

int main(int argc, char **argv)
{
    test_use_fake("GANTRY_CUDA_LIBRARY", "fake_cuda");
    test_use_fake("GANTRY_CUBLAS_LIBRARY", "fake_cublas");
    test_use_fake("GANTRY_CUBLASLT_LIBRARY", "fake_cublaslt");
    test_use_fake("GANTRY_CUDNN_LIBRARY", "fake_cudnn");
    setenv("GANTRY_TEST_CUDA_DEVICES", "3", 1);
    unsetenv("GANTRY_WORKSPACE_BYTES");
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return (run_attribute_tests() | run_context_tests() | run_failure_tests() |
            run_lifetime_tests() | run_scope_tests() | run_thread_tests() |
            run_workspace_tests()) != 0;
}
