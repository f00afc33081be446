# Compares our declarations of NVML with NVIDIA's header.
include(CheckLanguage)
check_language(CXX)
find_path(GANTRY_NVML_INCLUDE_DIR nvml.h HINTS ENV NVML_HOME ${GANTRY_CUDA_INCLUDE_DIR}
          PATH_SUFFIXES include)
if(GANTRY_NVML_INCLUDE_DIR)
    file(STRINGS ${GANTRY_NVML_INCLUDE_DIR}/nvml.h is_recent REGEX "RECOVERY_ACTION_SYSTEM_REBOOT")
endif()
if(NOT (CMAKE_CXX_COMPILER AND is_recent))
    gantry_skip_test(abi_nvml "needs a C++ compiler, and nvml.h of CUDA 13.4; set NVML_HOME")
    return()
endif()
enable_language(CXX)

# Every constant of our header is NVML's name behind GANTRY_.
set(header ${PROJECT_SOURCE_DIR}/src/vendor/nvml.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} constants REGEX "^ +GANTRY_NVML_[A-Z0-9_]+ =")
list(TRANSFORM constants REPLACE " +GANTRY_([A-Z0-9_]+) =.*" "CONSTANT(\\1)")
list(JOIN constants "\n" constants)
file(CONFIGURE OUTPUT constants.inc CONTENT "${constants}\n")

add_executable(test_abi_nvml nvml.cpp)
target_compile_features(test_abi_nvml PRIVATE cxx_std_17)
target_compile_options(test_abi_nvml PRIVATE -O0 -Wno-deprecated-declarations)
target_include_directories(test_abi_nvml PRIVATE ${PROJECT_SOURCE_DIR}/tests
                           ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(test_abi_nvml SYSTEM PRIVATE ${GANTRY_NVML_INCLUDE_DIR})
set_target_properties(test_abi_nvml PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
gantry_register_test(abi_nvml COMMAND test_abi_nvml)
