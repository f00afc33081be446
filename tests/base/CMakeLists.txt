# Two copies of one library, as PyTorch's and the toolkit's cuBLAS are: build/tests/fakes/copies/.
foreach(major 12 13)
    gantry_add_fake(fake_copy_${major} SOURCES copy.c)
    target_compile_definitions(fake_copy_${major} PRIVATE MAJOR=${major})
    set_target_properties(fake_copy_${major} PROPERTIES OUTPUT_NAME cublas SUFFIX .so.${major}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fakes/copies/${major})
endforeach()

gantry_add_test(base LABELS threaded
                SOURCES check.c loader.c log.c main.c settings.c sized.c status.c system.c)
add_dependencies(test_base fake_copy_12 fake_copy_13)
# Puts the newer copy first on the search path, even ahead of LD_LIBRARY_PATH.
set_target_properties(test_base PROPERTIES BUILD_RPATH "$ORIGIN/fakes/copies/13")
target_link_options(test_base PRIVATE LINKER:--disable-new-dtags)
