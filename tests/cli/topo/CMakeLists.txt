gantry_register_test(cli_topo COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/topo.sh)
