# Someone else's project. It fetches Gantry from GANTRY_URL, or else finds an installed one.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C CXX)

if(GANTRY_URL)
    include(FetchContent)
    FetchContent_Declare(gantry GIT_REPOSITORY ${GANTRY_URL} GIT_TAG main)
    FetchContent_MakeAvailable(gantry)
else()
    find_package(gantry 0.1 REQUIRED)
endif()

add_executable(in_c main.c)
target_link_libraries(in_c PRIVATE gantry::gantry)

add_executable(in_c_static main.c)
target_link_libraries(in_c_static PRIVATE gantry::static)

add_executable(in_cpp main.cpp)
target_compile_features(in_cpp PRIVATE cxx_std_17)
target_link_libraries(in_cpp PRIVATE gantry::gantry)
