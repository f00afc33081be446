gantry_register_test(cli_run COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh)
