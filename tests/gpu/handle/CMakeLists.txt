# The vendors' headers give the types; their libraries are opened through Gantry.
find_path(GANTRY_CUBLAS_INCLUDE_DIR cublasLt.h HINTS ${GANTRY_CUDA_INCLUDE_DIR})
find_path(GANTRY_CUDNN_INCLUDE_DIR cudnn.h HINTS ${GANTRY_CUDA_INCLUDE_DIR})
if(GANTRY_CUDA_INCLUDE_DIR AND GANTRY_CUBLAS_INCLUDE_DIR AND GANTRY_CUDNN_INCLUDE_DIR)
    gantry_add_test(gpu_handles SOURCES handles.c operations.c LABELS gpu)
    target_include_directories(test_gpu_handles SYSTEM PRIVATE ${GANTRY_CUDA_INCLUDE_DIR}
                               ${GANTRY_CUBLAS_INCLUDE_DIR} ${GANTRY_CUDNN_INCLUDE_DIR})
else()
    gantry_skip_test(gpu_handles "the cuBLAS and cuDNN headers are not installed")
endif()

gantry_register_test(gpu_handles_in_pytorch
                     COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/in_pytorch.py LABELS gpu)
