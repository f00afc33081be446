find_path(GANTRY_CUBLAS_INCLUDE_DIR cublasLt.h HINTS ${GANTRY_CUDA_INCLUDE_DIR})
find_library(GANTRY_EXAMPLE_CUBLAS cublas HINTS ${GANTRY_CUDA_INCLUDE_DIR}/../lib64)
find_library(GANTRY_EXAMPLE_CUDART cudart HINTS ${GANTRY_CUDA_INCLUDE_DIR}/../lib64)
if(NOT (GANTRY_CUBLAS_INCLUDE_DIR AND GANTRY_EXAMPLE_CUBLAS AND GANTRY_EXAMPLE_CUDART))
    gantry_skip_test(example_handles "the CUDA toolkit with cuBLAS is not installed")
    return()
endif()

add_executable(example_handles requests.c)
target_include_directories(example_handles SYSTEM PRIVATE ${GANTRY_CUDA_INCLUDE_DIR}
                           ${GANTRY_CUBLAS_INCLUDE_DIR})
target_link_libraries(example_handles PRIVATE gantry::gantry Threads::Threads
                      ${GANTRY_EXAMPLE_CUBLAS} ${GANTRY_EXAMPLE_CUDART})
set_target_properties(example_handles PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
gantry_register_test(example_handles COMMAND example_handles LABELS gpu)
