add_executable(example_ring ring.c)
target_link_libraries(example_ring PRIVATE gantry::gantry)
set_target_properties(example_ring PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
gantry_register_test(example_ring COMMAND gantry run -n 3 -- $<TARGET_FILE:example_ring>)
set_tests_properties(example_ring PROPERTIES PASS_REGULAR_EXPRESSION "rank 0 got: hello from rank 2"
                     FAIL_REGULAR_EXPRESSION "gantry: ")
