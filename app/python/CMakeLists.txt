find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

# Without extras: link-time optimisation would slow the build, and the time goes into the library.
pybind11_add_module(bayeslogit_python MODULE NO_EXTRAS module.cpp)
set_target_properties(bayeslogit_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(bayeslogit_python PRIVATE bayeslogit_library)
target_compile_options(bayeslogit_python PRIVATE -O1)
target_compile_definitions(bayeslogit_python PRIVATE BAYESLOGIT_VERSION="${PROJECT_VERSION}")
install(TARGETS bayeslogit_python LIBRARY DESTINATION bayeslogit COMPONENT python EXCLUDE_FROM_ALL)
