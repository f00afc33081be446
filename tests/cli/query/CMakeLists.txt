gantry_register_test(cli_query COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/query.sh)
