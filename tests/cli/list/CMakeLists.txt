gantry_register_test(cli_list COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/list.sh)
