gantry_add_fuzzer(message SOURCES message.c)
