# The tables share all but their adapters, so the newest runs in full, and the others run every
# kind of case. With no options, conform.sh runs all of them in full.
#
# The driver pins memory and makes contexts for one process at a time. Every case pins its peers'
# staging pools anew, so those are small. A quick run restarts the engine 16 times in each rank, so
# the quick runs test the primary context, and the full run tests the engine's own.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/conform.sh)
gantry_register_test(gpu_conform_rma-v17 LABELS gpu TIMEOUT 900
                     COMMAND env GANTRY_STAGING_BYTES=4M bash ${script} --abi rma-v17)
set_tests_properties(gpu_conform_rma-v17 PROPERTIES COST 1000) # the longest start first
foreach(abi gin-v11 gin-v12 gin-v13 rma-v13 rma-v14 rma-v15 rma-v16)
    gantry_register_test(gpu_conform_${abi} LABELS gpu
                         COMMAND env GANTRY_STAGING_BYTES=4M GANTRY_GPU_CONTEXT=primary
                                 bash ${script} --abi ${abi} --quick --ranks 2)
    set_tests_properties(gpu_conform_${abi} PROPERTIES COST 500)
endforeach()
gantry_register_test(gpu_fixture COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/fixture.sh LABELS gpu)
