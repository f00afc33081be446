gantry_register_test(cli_bench COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/bench.sh)
gantry_register_test(bench_scripts COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/scripts.sh LABELS slow)
