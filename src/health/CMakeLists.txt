gantry_add_area(health SOURCES health.c device.c links.c)
