find_path(GANTRY_NCCL_INCLUDE_DIR nccl.h HINTS ${GANTRY_CUDA_INCLUDE_DIR} ENV NCCL_HOME
          PATH_SUFFIXES include)
find_path(GANTRY_CUDNN_INCLUDE_DIR cudnn.h HINTS ${GANTRY_CUDA_INCLUDE_DIR})

foreach(api CUDA NCCL CUDNN)
    string(TOLOWER abi_dtype_${api} name)
    if(GANTRY_CUDA_INCLUDE_DIR AND GANTRY_${api}_INCLUDE_DIR)
        gantry_add_test(${name} SOURCES dtype.c)
        target_compile_definitions(test_${name} PRIVATE AGAINST_${api})
        target_include_directories(test_${name} SYSTEM PRIVATE
                                   ${GANTRY_${api}_INCLUDE_DIR} ${GANTRY_CUDA_INCLUDE_DIR})
    else()
        gantry_skip_test(${name} "the ${api} headers are not installed")
    endif()
endforeach()
