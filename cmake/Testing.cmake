# The functions that tests, examples and benchmarks are declared with.
#
# Labels:  threaded  also runs under ThreadSanitizer
#          slow      left out of `make test`; CI runs it
#          gpu       needs a real GPU, and is skipped without one
# A test that exits with status 77 shows as skipped.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_path(GANTRY_CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)

add_library(gantry_test_support STATIC ${PROJECT_SOURCE_DIR}/tests/support/harness.c)
target_link_libraries(gantry_test_support PUBLIC PkgConfig::cmocka gantry_static)
target_include_directories(gantry_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(gantry_test_support PROPERTIES
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# gantry_register_test(NAME COMMAND word... [LABELS label...] [TIMEOUT seconds])
# The command finds the build in $GANTRY_TEST_BUILD and the checkout in $GANTRY_TEST_SOURCE.
function(gantry_register_test name)
    cmake_parse_arguments(test "" "TIMEOUT" "COMMAND;LABELS" ${ARGN})
    if(NOT test_TIMEOUT)
        set(test_TIMEOUT 300)
    endif()
    add_test(NAME ${name} COMMAND ${test_COMMAND})
    set(environment GANTRY_TEST_BUILD=${PROJECT_BINARY_DIR} GANTRY_TEST_SOURCE=${PROJECT_SOURCE_DIR}
        GANTRY_IFNAME=lo)
    set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT ${test_TIMEOUT}
                         SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

# gantry_add_test(NAME SOURCES file... [LIBRARIES target...] [LABELS label...] [TIMEOUT seconds])
# A cmocka program, build/tests/test_NAME, linked with the static library. Tests are built
# without optimisation: they then compile several times as fast.
function(gantry_add_test name)
    cmake_parse_arguments(test "" "TIMEOUT" "SOURCES;LIBRARIES;LABELS" ${ARGN})
    add_executable(test_${name} ${test_SOURCES})
    target_compile_options(test_${name} PRIVATE -O0)
    target_link_libraries(test_${name} PRIVATE ${test_LIBRARIES} gantry_test_support)
    set_target_properties(test_${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    gantry_register_test(${name} COMMAND test_${name} LABELS ${test_LABELS} TIMEOUT ${test_TIMEOUT})
endfunction()

# gantry_add_fake(NAME SOURCES file... [LIBRARIES target...])
# A stand-in library, build/tests/fakes/libNAME.so, that exports every function that is not static.
function(gantry_add_fake name)
    cmake_parse_arguments(fake "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_library(${name} SHARED ${fake_SOURCES})
    target_compile_options(${name} PRIVATE -O0 -Wno-missing-prototypes)
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE ${fake_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fakes)
endfunction()

# Adds every folder below ROOT that has a CMakeLists.txt.
function(gantry_add_subdirectories root)
    file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${root}/CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        if(NOT EXISTS ${folder}/.standalone)
            add_subdirectory(${folder})
        endif()
    endforeach()
endfunction()
