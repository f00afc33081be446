add_executable(example_tensor_parallel main.c projection.c vendor.c)
target_link_libraries(example_tensor_parallel PRIVATE gantry::gantry)
set_target_properties(example_tensor_parallel PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
gantry_register_test(example_tensor_parallel LABELS gpu
                     COMMAND gantry run -n 4 --no-plugin -- $<TARGET_FILE:example_tensor_parallel>)
set_property(TEST example_tensor_parallel APPEND PROPERTY ENVIRONMENT NCCL_SOCKET_IFNAME=lo)
