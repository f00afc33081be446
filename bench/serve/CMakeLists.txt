add_executable(bench_bare_nvml bare_nvml.c)
target_link_libraries(bench_bare_nvml PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bench_bare_nvml PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
