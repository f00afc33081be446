gantry_add_fake(fake_cudnn SOURCES cudnn.c LIBRARIES fake_library_handle fake_cuda)
