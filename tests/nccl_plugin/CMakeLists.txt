# tests/conform covers the contract of the GIN and RMA tables. These cover what is ours alone.
gantry_add_fake(fake_plugin_host SOURCES fake_host.c)
foreach(name ibverbs nccl-net-site)
    gantry_add_fake(fake_${name} SOURCES fake_site.c)
    set_target_properties(fake_${name} PROPERTIES OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fakes/site)
endforeach()
set_target_properties(fake_ibverbs PROPERTIES SOVERSION 1)

gantry_add_test(nccl_plugin LABELS threaded
                SOURCES loading.c main.c offer.c tables.c
                        net/connect.c net/hosts.c net/messages.c net/support.c)
add_dependencies(test_nccl_plugin gantry_nccl_plugin fake_plugin_host fake_ibverbs
                 fake_nccl-net-site fake_cuda)
gantry_add_test(nccl_plugin_proxy LABELS threaded
                SOURCES proxy.c ${PROJECT_SOURCE_DIR}/src/nccl_plugin/proxy.c)

if(GANTRY_SANITIZE)
    gantry_skip_test(nccl_plugin_linkage "a sanitizer adds libraries of its own")
else()
    gantry_register_test(nccl_plugin_linkage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/linkage.sh)
endif()
