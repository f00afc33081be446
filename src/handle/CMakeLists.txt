gantry_add_area(handle SOURCES attributes.c)
