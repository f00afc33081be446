#include <gantry/gantry.hpp>

extern "C" {
#include "support/harness.h"
}

namespace
{

/* Laid out as TensorRT's, member names included. */
enum class FieldType : int32_t {
    kINT32 = 5
};
struct Field {
    const char *name;
    const void *data;
    FieldType type;
    int32_t length;
};
struct Collection {
    int32_t nbFields;
    const Field *fields;
};
struct OldDims {
    int32_t nbDims;
    int32_t d[8];
};

struct Plugin {
    int hidden_size;
    gantry::empty_on_copy<gantry::unique_scope> scope;
};

const int key = 0;

gantry::unique_scope attach(const void *to)
{
    return gantry::make<gantry::unique_scope>(gantry_scope_attach, to, nullptr);
}

gantry_handles_info stats()
{
    gantry_handles_info found{ sizeof(found) };

    gantry::check(gantry_handles_describe(&found));
    return found;
}

template <class Action> gantry::error thrown_by(Action action)
{
    try {
        action();
    } catch (const gantry::error &error) {
        return error;
    }
    return gantry::error(GANTRY_OK);
}

void a_failure_throws_its_status_and_keeps_its_message(void **)
{
    int calls = 0;
    gantry::error error = thrown_by([&] { gantry::check(GANTRY_NCCL(++calls + 4)); });

    assert_int_equal(thrown_by([] { attach(nullptr); }).status(), GANTRY_ERR_INVALID_ARGUMENT);
    assert_int_equal(error.status(), GANTRY_ERR_VENDOR);
    assert_contains(error.what(), "NCCL error 5");
    assert_int_equal(calls, 1);
}

void a_clone_owns_nothing_and_a_move_keeps_the_scope(void **)
{
    {
        Plugin plugin{ 64, attach(&key) };
        Plugin clone = plugin;

        assert_true(plugin.scope && !clone.scope && clone.hidden_size == 64);
        clone.scope = attach(&clone);
        assert_int_equal(stats().scopes, 2);
        clone = plugin;
        assert_int_equal(stats().scopes, 1);
        plugin = static_cast<const Plugin &>(plugin);
        clone = std::move(plugin);
        assert_non_null(clone.scope.get());
    }
    assert_int_equal(stats().scopes, 0);
}

void owners_give_their_handles_back(void **)
{
    test_use_fake("GANTRY_CUDA_LIBRARY", "fake_cuda");
    test_use_fake("GANTRY_CUBLAS_LIBRARY", "fake_cublas");
    test_use_fake("GANTRY_CUBLASLT_LIBRARY", "fake_cublaslt");
    test_use_fake("GANTRY_CUDNN_LIBRARY", "fake_cudnn");
    {
        gantry::thread_handles guard;
        gantry::unique_scope scope = attach(&key);
        gantry_workspace workspace{};

        assert_ptr_not_equal(gantry::cublas(nullptr), gantry::cublas(nullptr, scope.get()));
        assert_non_null(gantry::cublaslt(nullptr, nullptr, &workspace));
        assert_non_null(workspace.data);
        assert_non_null(gantry::cudnn(nullptr));
        assert_int_equal(stats().cublas.held, 2);
    }
    assert_int_equal(stats().cublas.pooled, 2);
    gantry::check(gantry_handles_shutdown());
}

void tensorrts_types_are_accepted(void **)
{
    const int32_t given = 12;
    const Field field{ "heads", &given, FieldType::kINT32, 1 };
    const Collection collection{ 1, &field };
    const gantry_dims shape = gantry::dims(OldDims{ 2, { 3, 4, 5 } });
    int32_t heads = 0;
    int64_t volume = 0;

    gantry::check(gantry_plugin_fields_get_int32(gantry::fields(&collection), "heads", 0, &heads));
    gantry::check(gantry_dims_volume(&shape, &volume));
    assert_int_equal(heads, 12);
    assert_int_equal(volume, 12);
}

} /* namespace */

int main()
{
    /* Settings are read once, so the test that sets some is first. */
    const CMUnitTest tests[] = {
        cmocka_unit_test(owners_give_their_handles_back),
        cmocka_unit_test(a_failure_throws_its_status_and_keeps_its_message),
        cmocka_unit_test(a_clone_owns_nothing_and_a_move_keeps_the_scope),
        cmocka_unit_test(tensorrts_types_are_accepted),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
