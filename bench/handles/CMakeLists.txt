# A module, because the baseline only works inside a PyTorch process.
add_library(bench_handles MODULE timing.c)
target_link_libraries(bench_handles PRIVATE gantry_shared Threads::Threads)
set_target_properties(bench_handles PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
