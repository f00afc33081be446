gantry_add_fake(fake_cublas SOURCES cublas.c LIBRARIES fake_library_handle fake_cuda)
gantry_add_fake(fake_cublaslt SOURCES cublaslt.c LIBRARIES fake_library_handle fake_cuda)
