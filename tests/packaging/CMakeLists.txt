gantry_register_test(manual COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh)
gantry_register_test(manual_groff COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ask_groff)
foreach(shell bash zsh)
    gantry_register_test(completion_${shell}
                         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/completion.sh test_${shell})
endforeach()

# A consumer is built without sanitizers, and so cannot link a library that has them.
if(NOT GANTRY_SANITIZE)
    foreach(name install from_git)
        gantry_register_test(${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh
                             LABELS slow TIMEOUT 1200)
    endforeach()
endif()
