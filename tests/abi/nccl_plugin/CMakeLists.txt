add_library(nccl_plugin_types OBJECT types.c)
target_compile_options(nccl_plugin_types PRIVATE -g -fno-eliminate-unused-debug-types)
gantry_register_test(abi_nccl_plugin COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test.sh
                     $<TARGET_OBJECTS:nccl_plugin_types>)
