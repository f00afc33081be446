gantry_add_fake(fake_hip SOURCES hip.c hsa.c LIBRARIES fake_gpu_model)
