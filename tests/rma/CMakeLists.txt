add_executable(test_rma
    main.c ranks.c memory.c
    api/contract.c api/limits.c api/list.c api/mapping.c api/model.c api/refusal.c
    api/stream.c api/team.c
    boot/connect.c
    mem/gpu.c mem/signals.c mem/staging.c
    os/tcp.c
    proto/fault.c proto/liveness.c proto/wakeup.c)
target_compile_options(test_rma PRIVATE -O0 -Wno-unused-parameter)
target_link_libraries(test_rma PRIVATE gantry_test_support)
target_link_options(test_rma PRIVATE LINKER:--wrap=ppoll) # see proto/wakeup.c
set_target_properties(test_rma PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test_rma fake_cuda)

foreach(group contract model team refusal list stream fault liveness gpu limits connect staging tcp
        mapping signals wakeup)
    gantry_register_test(rma_${group} COMMAND test_rma ${group} LABELS threaded)
endforeach()
gantry_register_test(rma_suspension COMMAND test_rma suspension LABELS slow)
foreach(group contract model refusal list stream mapping gpu signals)
    gantry_register_test(gpu_rma_${group} COMMAND test_rma --real-gpu ${group} LABELS gpu)
endforeach()

gantry_register_test(rma_ptx COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mem/ptx.sh)
