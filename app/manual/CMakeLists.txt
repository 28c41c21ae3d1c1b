# The man page and the completion are written during the build, from the tables that --help shows.
add_executable(write_manual main.cpp man_page.cpp completion.cpp)
target_link_libraries(write_manual PRIVATE bayeslogit_app)

set(man_page ${CMAKE_CURRENT_BINARY_DIR}/bayeslogit.1)
set(completion ${CMAKE_CURRENT_BINARY_DIR}/bayeslogit.bash)
add_custom_command(OUTPUT ${man_page} ${completion} COMMAND write_manual ${PROJECT_VERSION} ${man_page} ${completion}
                   DEPENDS write_manual VERBATIM)
add_custom_target(manual ALL DEPENDS ${man_page} ${completion})

install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME bayeslogit
        COMPONENT program)
