find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bayeslogit ${sources})
set_target_properties(bayeslogit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(bayeslogit PRIVATE bayeslogit::bayeslogit Boost::program_options fmt::fmt)
target_compile_definitions(bayeslogit PRIVATE BAYESLOGIT_VERSION="${PROJECT_VERSION}")
