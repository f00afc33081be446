gantry_register_test(cli_top_screen COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/screen.sh)
gantry_register_test(cli_top_trouble COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/trouble.sh
                     LABELS threaded)
