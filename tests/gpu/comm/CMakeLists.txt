add_executable(comm_ranks ranks.c)
target_compile_options(comm_ranks PRIVATE -O0)
target_link_libraries(comm_ranks PRIVATE gantry_test_support)
set_target_properties(comm_ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

gantry_register_test(gpu_comm COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/comm.sh LABELS gpu)
