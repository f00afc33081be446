gantry_add_fake(fake_math SOURCES math.c LIBRARIES fake_cublas fake_cublaslt fake_cudnn fake_cuda)
