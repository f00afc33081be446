# Layouts differ by version: set GANTRY_NCCL_INCLUDE_DIR to compare with another.
include(CheckLanguage)
check_language(CXX)
find_path(GANTRY_NCCL_INCLUDE_DIR nccl.h HINTS ${GANTRY_CUDA_INCLUDE_DIR} ENV NCCL_HOME
          PATH_SUFFIXES include)
if(NOT (CMAKE_CXX_COMPILER AND GANTRY_CUDA_INCLUDE_DIR AND GANTRY_NCCL_INCLUDE_DIR))
    gantry_skip_test(abi_nccl "needs a C++ compiler, and the CUDA and NCCL headers")
    return()
endif()

enable_language(CXX)
add_executable(test_abi_nccl nccl.cpp)
target_compile_features(test_abi_nccl PRIVATE cxx_std_17)
target_compile_options(test_abi_nccl PRIVATE -O0)
target_include_directories(test_abi_nccl PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(test_abi_nccl SYSTEM PRIVATE ${GANTRY_NCCL_INCLUDE_DIR}
                           ${GANTRY_CUDA_INCLUDE_DIR} ${GANTRY_CUDA_INCLUDE_DIR}/cccl)
set_target_properties(test_abi_nccl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
gantry_register_test(abi_nccl COMMAND test_abi_nccl)
