foreach(name agreement load serve)
    gantry_register_test(gpu_device_${name} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py
                         LABELS gpu)
    set_tests_properties(gpu_device_${name} PROPERTIES RUN_SERIAL ON)
endforeach()
