cmake_minimum_required(VERSION 3.20)
project(gantry VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "The host runtime for multi-GPU programs")

option(GANTRY_COMMAND "Build the gantry command" ON)
option(GANTRY_TESTS "Build the tests, examples and benchmarks" OFF)
option(GANTRY_WERROR "Treat warnings as errors" OFF)
set(GANTRY_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(GNUInstallDirs)
include(cmake/Targets.cmake)

foreach(area util base vendor rma device health handle comm op)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/src/${area}/CMakeLists.txt)
        add_subdirectory(src/${area})
    endif()
endforeach()
gantry_add_libraries()

foreach(area nccl_plugin conform cli)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/src/${area}/CMakeLists.txt)
        add_subdirectory(src/${area})
    endif()
endforeach()

if(GANTRY_TESTS)
    enable_testing()
    include(cmake/Testing.cmake)
    foreach(folder tests examples bench)
        gantry_add_subdirectories(${folder})
    endforeach()
endif()
