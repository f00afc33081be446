gantry_add_area(base SOURCES
    check.c deadline.c libraries.c loader.c log.c overlay.c settings.c sized.c status.c thread.c version.c)
target_compile_definitions(gantry_base PRIVATE GANTRY_VERSION_TEXT="${PROJECT_VERSION}")
