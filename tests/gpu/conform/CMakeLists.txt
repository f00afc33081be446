gantry_register_test(gpu_conform COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/conform.sh LABELS gpu
                     TIMEOUT 1800)
