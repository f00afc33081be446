gantry_add_fake(fake_nccl SOURCES comm.c controls.c gin.c reduce.c LIBRARIES fake_cuda)
