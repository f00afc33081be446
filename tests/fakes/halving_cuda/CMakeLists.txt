gantry_add_fake(halving_cuda SOURCES halving.c LIBRARIES fake_cuda)
