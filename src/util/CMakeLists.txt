gantry_add_area(util SOURCES text.c)
