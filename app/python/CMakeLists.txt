find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

# Without extras: link-time optimisation would slow the build, and the time goes into the library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(bayeslogit_python MODULE NO_EXTRAS ${sources})
set_target_properties(bayeslogit_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN/libs"
                      UNITY_BUILD ${BAYESLOGIT_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(bayeslogit_python PRIVATE bayeslogit_library)
# With a RUNPATH in place of an RPATH, the loader would ignore the interpreter's own path. In a conda environment it
# would then load the system's libstdc++, which is too old for the packages that are imported next.
target_link_options(bayeslogit_python PRIVATE LINKER:--disable-new-dtags)
target_compile_options(bayeslogit_python PRIVATE -O1)
install(TARGETS bayeslogit_python RUNTIME_DEPENDENCY_SET carried
        LIBRARY DESTINATION bayeslogit COMPONENT python EXCLUDE_FROM_ALL)

# The wheel carries the libraries that the manylinux policy does not promise, with their licences where Debian has them.
set(carried_libraries fmt hwy utf8proc xxhash)
list(JOIN carried_libraries "|" names)
install(RUNTIME_DEPENDENCY_SET carried DESTINATION bayeslogit/libs COMPONENT python EXCLUDE_FROM_ALL
        PRE_INCLUDE_REGEXES "^lib(${names})\\." PRE_EXCLUDE_REGEXES ".")
foreach(name IN LISTS carried_libraries)
  install(FILES /usr/share/doc/lib${name}-dev/copyright RENAME lib${name}.copyright OPTIONAL
          DESTINATION bayeslogit/libs COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
