gantry_add_fuzzer(recording SOURCES recording.c)
