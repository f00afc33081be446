gantry_register_test(gpu_top COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/live.sh LABELS gpu)
set_tests_properties(gpu_top PROPERTIES RUN_SERIAL ON)
