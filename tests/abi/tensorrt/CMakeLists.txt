find_path(GANTRY_TENSORRT_INCLUDE_DIR NvInfer.h HINTS ENV TENSORRT_ROOT PATH_SUFFIXES include)

if(GANTRY_TENSORRT_INCLUDE_DIR AND GANTRY_CUDA_INCLUDE_DIR)
    gantry_add_test(abi_tensorrt SOURCES tensorrt.cpp)
    target_include_directories(test_abi_tensorrt SYSTEM PRIVATE
                               ${GANTRY_TENSORRT_INCLUDE_DIR} ${GANTRY_CUDA_INCLUDE_DIR})
else()
    gantry_skip_test(abi_tensorrt "the TensorRT headers are not installed")
endif()
