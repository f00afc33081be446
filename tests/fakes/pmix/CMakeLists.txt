gantry_add_fake(fake_pmix SOURCES pmix.c)
target_compile_options(fake_pmix PRIVATE -Wno-unused-parameter)
