pkg_check_modules(cli_libraries REQUIRED IMPORTED_TARGET jansson libmicrohttpd ncursesw)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(commands "")
foreach(name list query topo top serve check conform bench run env)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c)
        string(APPEND commands "X(${name})")
    endif()
endforeach()
file(CONFIGURE OUTPUT commands.h CONTENT "#define CLI_COMMANDS(X) ${commands}\n")

add_executable(gantry ${sources})
target_include_directories(gantry PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gantry PRIVATE $<TARGET_NAME_IF_EXISTS:gantry_conform> gantry_static
                      PkgConfig::cli_libraries m)
add_dependencies(gantry_products gantry)
