# Compares our declarations of the driver, cuBLAS and cuDNN with NVIDIA's headers.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
endif()
find_path(GANTRY_CUBLAS_INCLUDE_DIR cublasLt.h HINTS ${GANTRY_CUDA_INCLUDE_DIR})
find_path(GANTRY_CUDNN_INCLUDE_DIR cudnn.h HINTS ${GANTRY_CUDA_INCLUDE_DIR})

# Our lists name symbols that only the headers of CUDA 13 declare.
if(GANTRY_CUDA_INCLUDE_DIR)
    file(STRINGS ${GANTRY_CUDA_INCLUDE_DIR}/cuda.h is_recent REGEX "define CUDA_VERSION 1[3-9]")
endif()

# Pairs every constant of our header with the vendor's, so that none can be forgotten.
function(write_constants name)
    set(header ${PROJECT_SOURCE_DIR}/src/vendor/${name}.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "GANTRY_[A-Z0-9_]+ =" constants "${text}")
    set(lines "")
    foreach(constant IN LISTS constants)
        string(REPLACE " =" "" ours ${constant})
        string(REGEX REPLACE "^GANTRY_CU_(SUCCESS|ERROR)" "CUDA_\\1" theirs ${ours})
        string(REGEX REPLACE "^GANTRY_" "" theirs ${theirs})
        string(APPEND lines "SAME_VALUE(${ours}, ${theirs});\n")
    endforeach()
    file(CONFIGURE OUTPUT ${name}_constants.inc CONTENT "${lines}")
endfunction()

foreach(name cuda cublas cudnn)
    string(TOUPPER GANTRY_${name}_INCLUDE_DIR folder)
    if(NOT (CMAKE_CXX_COMPILER AND is_recent AND ${folder}))
        gantry_skip_test(abi_${name} "needs a C++ compiler, and the ${name} headers for CUDA 13")
        continue()
    endif()
    write_constants(${name})
    add_executable(test_abi_${name} ${name}.cpp)
    target_compile_features(test_abi_${name} PRIVATE cxx_std_17)
    target_compile_options(test_abi_${name} PRIVATE -O0)
    target_include_directories(test_abi_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests
                               ${CMAKE_CURRENT_BINARY_DIR})
    target_include_directories(test_abi_${name} SYSTEM PRIVATE ${GANTRY_CUDA_INCLUDE_DIR}
                               ${${folder}})
    set_target_properties(test_abi_${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    gantry_register_test(abi_${name} COMMAND test_abi_${name})
endforeach()
