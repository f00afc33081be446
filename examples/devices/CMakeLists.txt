add_executable(example_devices place_worker.c)
target_link_libraries(example_devices PRIVATE gantry::gantry)
set_target_properties(example_devices PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
gantry_register_test(example_devices
                     COMMAND ${CMAKE_COMMAND} -E env GANTRY_NVML_LIBRARY=$<TARGET_FILE:fake_nvml>
                             GANTRY_TEST_NVML=bridged $<TARGET_FILE:example_devices> 1)

add_executable(example_fields list_fields.c)
target_link_libraries(example_fields PRIVATE gantry::gantry)
set_target_properties(example_fields PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
gantry_register_test(fields_page COMMAND sh -c "\"$0\" | diff -U0 \"$1\" -"
                     $<TARGET_FILE:example_fields> ${PROJECT_SOURCE_DIR}/docs/fields.md)
