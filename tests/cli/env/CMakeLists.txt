gantry_register_test(cli_env COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/env.sh)
