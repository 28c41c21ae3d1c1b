find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)

# All of the program but main().
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(bayeslogit_app STATIC ${sources})
compile_in_units(bayeslogit_app ${PROJECT_SOURCE_DIR} app)
target_compile_options(bayeslogit_app PRIVATE ${optimise_less})
target_include_directories(bayeslogit_app INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bayeslogit_app PUBLIC bayeslogit_library fmt::fmt PRIVATE Boost::program_options)

add_executable(bayeslogit main.cpp)
set_target_properties(bayeslogit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(bayeslogit PRIVATE bayeslogit_app)
install(TARGETS bayeslogit COMPONENT program)

add_subdirectory(manual)
add_subdirectory(mpi)
