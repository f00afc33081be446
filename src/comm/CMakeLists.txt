gantry_add_area(comm SOURCES
    allgather.c cache.c communicator.c create.c gin.c group.c job.c launcher.c meeting.c
    meeting_leader.c meeting_member.c path_advice.c path_facts.c path_survey.c path_verdict.c
    primary.c store_directory.c store_pmix.c task.c team.c teardown.c)
