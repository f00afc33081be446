#include "handle/fixture.h"

#include <gantry/cuda.h>

static void each_device_has_its_own_cached_answer(void)
{
    bool has[3];

    setenv("GANTRY_TEST_CUDA_ATTRIBUTES", "115@1=0", 1);
    for (int device = 0; device < 3; device++)
        assert_ok(gantry_cuda_device_has_memory_pools(device, &has[device]));
    assert_true(has[0] && !has[1] && has[2]);
    fake_cuda_forbid(FAKE_CUDA_ALL_CALLS);
    assert_ok(gantry_cuda_device_has_memory_pools(1, &has[0]));
    assert_false(has[0]);
    assert_int_equal(fake_cuda_live().primary_retains, 0);
}

/* Device n lacks feature n, as if its driver had never heard of it. */
static void each_feature_has_its_own_attribute(void)
{
    setenv("GANTRY_TEST_CUDA_DEVICES", "8", 1);
    setenv("GANTRY_TEST_CUDA_ATTRIBUTES",
           "128=1,132=1,115@0=-1,102@1=-1,103@2=-1,128@3=-1,110@4=-1,124@5=-1,132@6=-1,122@7=-1",
           1);
    for (int ordinal = 0; ordinal < 8; ordinal++) {
        gantry_cuda_device_info device = { sizeof(device) };

        assert_ok(gantry_cuda_device_describe(ordinal, &device));

        const bool has[] = { device.memory_pools,       device.vmm,
                             device.fd_handles,         device.fabric_handles,
                             device.gpudirect_rdma_vmm, device.dma_buf,
                             device.multicast,          device.stream_mem_ops_64 };

        for (int feature = 0; feature < 8; feature++)
            assert_int_equal(has[feature], feature != ordinal);
    }
}

static void devices_are_numbered_as_cuda_sees_them(void)
{
    gantry_cuda_device_info device = { sizeof(device) };
    bool reaches;
    int number;

    setenv("GANTRY_TEST_CUDA_VISIBLE", "2,0,1", 1);
    setenv("GANTRY_TEST_CUDA_P2P", "0,0,1", 1);
    setenv("GANTRY_TEST_CUDA_PCI", "0000:01:00.0,0000:02:00.0,0000:AF:00.0", 1);
    assert_ok(gantry_cuda_device_describe(0, &device));
    assert_string_equal(device.uuid, "GPU-00000002-5151-4000-8000-000000000002");
    assert_string_equal(device.pci_bus_id, "0000:af:00.0");
    assert_true(device.compute_major == 9 && device.multiprocessors == 132);
    for (int from = 0; from < 3; from++) {
        for (int to = 0; to < 3; to++) {
            assert_ok(gantry_cuda_device_reaches(from, to, &reaches));
            assert_int_equal(reaches, (from == 0) == (to == 0));
        }
    }
    assert_ok(gantry_cuda_device_count(&number));
    assert_int_equal(number, 3);
    assert_ok(gantry_cuda_device_current(&number));
    assert_int_equal(number, 0);
    fake_cuda_use_device(2);
    assert_ok(gantry_cuda_device_current(&number));
    assert_int_equal(number, 2);
    assert_fails(gantry_cuda_device_describe(3, &device), GANTRY_ERR_INVALID_ARGUMENT, "sees 3");
    assert_fails(gantry_cuda_device_reaches(0, -1, &reaches), GANTRY_ERR_INVALID_ARGUMENT, "-1");
}

static void a_failed_query_is_not_cached(void)
{
    bool has;

    fake_cuda_fail("cuDeviceGetAttribute", 4, 999);
    assert_fails(gantry_cuda_device_has_memory_pools(0, &has), GANTRY_ERR_VENDOR, "ERROR_UNKNOWN");
    assert_ok(gantry_cuda_device_has_memory_pools(0, &has));
    assert_true(has);
}

static void assert_version(gantry_library library, const char *text, unsigned packed)
{
    gantry_library_version_info info = { sizeof(info) };

    assert_ok(gantry_library_version(library, &info));
    assert_string_equal(info.text, text);
    assert_int_equal(info.major * 10000 + info.minor * 100 + info.patch, packed);
}

static void libraries_tell_their_versions(void)
{
    static const char *const settings[] = { "GANTRY_CUDART_LIBRARY", "GANTRY_NVML_LIBRARY",
                                            "GANTRY_NCCL_LIBRARY",   "GANTRY_HIP_LIBRARY",
                                            "GANTRY_UCX_LIBRARY",    "GANTRY_PMIX_LIBRARY" };
    gantry_library_version_info info = { sizeof(info) };

    for (size_t i = 0; i < GANTRY_LENGTH(settings); i++)
        test_use_fake(settings[i], "fake_versions");
    setenv("GANTRY_TEST_CUDA_VERSION", "12080", 1);
    assert_version(GANTRY_LIBRARY_CUDA, "12.8", 120800);
    assert_version(GANTRY_LIBRARY_CUDART, "13.0", 130000);
    assert_version(GANTRY_LIBRARY_CUBLAS, "13.1.2", 130102);
    assert_version(GANTRY_LIBRARY_CUBLASLT, "13.1.3", 130103);
    assert_version(GANTRY_LIBRARY_CUDNN, "9.19.4", 91904);
    assert_version(GANTRY_LIBRARY_NCCL, "2.28.9", 22809);
    assert_version(GANTRY_LIBRARY_HIP, "6.4.43482", 60400 + 43482);
    assert_version(GANTRY_LIBRARY_UCX, "1.13.1", 11301);
    assert_version(GANTRY_LIBRARY_PMIX, "5.0.2rc1", 50002);
    for (int round = 0; round < 2; round++)
        assert_version(GANTRY_LIBRARY_NVML, "13.580.65.06", 130000 + 58000 + 65);
    assert_fails(gantry_library_version(GANTRY_LIBRARY_HSA, &info), GANTRY_ERR_NOT_SUPPORTED,
                 "HSA");
    assert_fails(gantry_library_version(99, &info), GANTRY_ERR_INVALID_ARGUMENT, "no library 99");
}

int run_attribute_tests(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(each_device_has_its_own_cached_answer),
        isolated_test(each_feature_has_its_own_attribute),
        isolated_test(devices_are_numbered_as_cuda_sees_them),
        isolated_test(a_failed_query_is_not_cached),
        isolated_test(libraries_tell_their_versions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
