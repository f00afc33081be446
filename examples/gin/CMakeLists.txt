# nvcc is no part of the build, so a test compiles the example. The GPU suite runs it.
gantry_register_test(example_gin_compiles
                     COMMAND ${PROJECT_SOURCE_DIR}/tests/gpu/gin/compile --arch sm_90 --only ring
                             ${CMAKE_CURRENT_BINARY_DIR}
                     LABELS slow)
