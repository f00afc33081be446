gantry_add_test(comm SOURCES
    cache.c gin.c job.c main.c meeting.c memory_store.c support.c teardown.c
    LIBRARIES fake_nccl fake_cuda LABELS threaded)
