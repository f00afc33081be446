gantry_add_test(cli_options SOURCES options.c ${PROJECT_SOURCE_DIR}/src/cli/command.c)
gantry_register_test(cli_frame COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/frame.sh)
