gantry_add_test(comm SOURCES
    cache.c gin.c job.c main.c meeting.c memory_store.c path.c support.c teardown.c
    LIBRARIES fake_nccl fake_cuda LABELS threaded)

# A plugin that has Gantry linked into it, and that a test closes.
add_library(comm_plugin MODULE plugin.c)
target_link_libraries(comm_plugin PRIVATE gantry_static)
target_link_options(comm_plugin PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(comm_plugin PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fakes)
add_dependencies(test_comm comm_plugin fake_nvml fake_pmix)

function(gantry_add_comm_peer name)
    add_executable(${name} peer.c)
    target_compile_options(${name} PRIVATE -O0)
    target_link_libraries(${name} PRIVATE gantry_test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

gantry_add_comm_peer(comm_peer)
pkg_check_modules(open_mpi QUIET IMPORTED_TARGET ompi-c)
if(open_mpi_FOUND)
    gantry_add_comm_peer(comm_peer_mpi)
    target_compile_definitions(comm_peer_mpi PRIVATE WITH_MPI)
    target_link_libraries(comm_peer_mpi PRIVATE PkgConfig::open_mpi)
endif()

gantry_register_test(comm_launchers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/launchers.sh)
