pkg_check_modules(device_libraries REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.1 jansson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
gantry_add_area(device SOURCES ${sources} LIBRARIES PkgConfig::device_libraries)
