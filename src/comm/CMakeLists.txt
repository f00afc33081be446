gantry_add_area(comm SOURCES
    allgather.c group.c job.c launcher.c meeting.c meeting_leader.c meeting_member.c
    store_directory.c store_pmix.c)
if(TARGET gantry_rma)
    target_sources(gantry_comm PRIVATE team.c)
endif()
