set(cli ${PROJECT_SOURCE_DIR}/src/cli)
gantry_add_test(cli_units SOURCES units.c ${cli}/units.c ${cli}/command.c)
