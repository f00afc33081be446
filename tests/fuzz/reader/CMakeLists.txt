gantry_add_fuzzer(reader SOURCES reader.c)
