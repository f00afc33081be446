gantry_add_area(rma)

# GCC zeroes a struct of over 80 bytes with `rep stos`, which is slow to start; a put has several.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(gantry_rma PRIVATE -mstringop-strategy=libcall)
endif()

gantry_embed_ptx(gantry_rma mem/cuda/kernels.ptx kernels_ptx.h)
