pkg_check_modules(cli_libraries REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(on_demand REQUIRED libmicrohttpd ncursesw) # for their headers only

add_executable(gantry
    bench.c check.c children.c command.c conform.c env.c json.c list.c main.c nccl_env.c
    on_demand.c query.c ranks.c results.c run.c serve.c top.c topo.c units.c
    bench/binding.c bench/figures.c bench/measure.c bench/output.c bench/pattern.c
    bench/plugin_channel.c bench/rank.c bench/series.c bench/team_channel.c
    check/cuda.c check/gin.c check/gpu.c check/handles.c check/health.c check/libraries.c
    check/lines.c check/matrix.c check/nccl.c check/pair_table.c check/pairs.c check/session.c
    check/supervise.c check/worker.c
    conform/choice.c conform/junit.c conform/launcher.c conform/orphans.c conform/report.c
    conform/run.c
    devices/details.c devices/dot.c devices/huge_pages.c devices/matrix.c devices/pace.c
    devices/paths.c devices/smi_names.c devices/smi_values.c devices/source.c devices/summary.c
    devices/table.c devices/value.c
    ranks/become.c ranks/keeper.c
    serve/collector.c serve/edition.c serve/http.c serve/listen.c serve/microhttpd.c
    serve/names_all_smi.c serve/names_dcgm.c serve/names_gantry.c serve/names_health.c serve/page.c
    top/draw.c top/gpus.c top/graphs.c top/model.c top/ncurses.c top/processes.c top/sampler.c
    top/table.c top/terminal.c top/view.c)
target_include_directories(gantry SYSTEM PRIVATE ${on_demand_INCLUDE_DIRS})
target_link_libraries(gantry PRIVATE gantry_conform gantry_static PkgConfig::cli_libraries m
                      ${CMAKE_DL_LIBS})
add_dependencies(gantry_products gantry)
