gantry_register_test(gpu_check COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/check.sh LABELS gpu)
