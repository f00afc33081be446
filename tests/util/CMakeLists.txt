gantry_add_test(util SOURCES text.c)
