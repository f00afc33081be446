gantry_add_area(rma SOURCES
    connect.c context.c control.c depot.c engine.c inbound.c listener.c meet.c outbound.c peer.c
    post.c progress.c register.c request.c shared.c socket.c staging.c team.c wait.c window.c
    interfaces.c tcp.c call.c
    link_shm.c link_ucx.c
    ucx/channel.c ucx/context.c ucx/exit.c ucx/operation.c ucx/packet.c ucx/pages.c ucx/plan.c
    ucx/porter.c ucx/rail.c ucx/receive.c ucx/send.c ucx/worker.c
    gpu.c gpu_bulk.c gpu_helper.c gpu_queue.c gpu_stream.c
    memory.c memory_host.c
    memory_cuda.c cuda_gpu.c cuda_helper.c cuda_kernels.c
    memory_hip.c)

# kernels.ptx, as a C string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.ptx)
file(READ kernels.ptx ptx)
string(REPLACE "\n" "\\n\"\n\"" ptx "${ptx}")
file(CONFIGURE OUTPUT kernels_ptx.h CONTENT "\"@ptx@\"\n" @ONLY)
target_include_directories(gantry_rma PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
