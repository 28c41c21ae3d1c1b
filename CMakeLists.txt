cmake_minimum_required(VERSION 3.22)
project(bayeslogit VERSION 0.2.0 DESCRIPTION "Bayesian logistic regression" LANGUAGES CXX)

option(BAYESLOGIT_PROGRAM "Build the program" ${PROJECT_IS_TOP_LEVEL})
option(BAYESLOGIT_TESTS "Build the tests, which need the program" ${BAYESLOGIT_PROGRAM})
option(BAYESLOGIT_PYTHON "Build the Python module, which needs pybind11" OFF)
option(BAYESLOGIT_FUZZ "Build the fuzzers, which need clang" OFF)
option(BAYESLOGIT_UNITY "Compile several files as one unit; OFF makes small rebuilds quicker" ON)
option(BAYESLOGIT_WERROR "Treat compiler warnings as errors" OFF)
set(BAYESLOGIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
endif()

# No -march: the kernels choose their instructions at run time. Without contraction, the compiler cannot
# round a loop's last rows differently from its first.
add_compile_options(-ffp-contract=off $<$<BOOL:${BAYESLOGIT_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 sees an overlap in "text" + std::string
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(--param=ggc-min-heapsize=600000)  # in kB; GCC otherwise spends much of a build collecting garbage
endif()
if(BAYESLOGIT_SANITIZE)
  add_compile_options(-fsanitize=${BAYESLOGIT_SANITIZE} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  # These guard every pointer in Eigen's templates, which doubles the build for little that AddressSanitizer misses.
  add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow,object-size,nonnull-attribute)
  add_link_options(-fsanitize=${BAYESLOGIT_SANITIZE})
endif()
if(BAYESLOGIT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Most of a build goes into parsing and instantiating Eigen, so several folders are compiled as one unit, and the local
# names in a unit must differ. Each further argument is a pattern for the folders of one unit, and a file goes
# into the last that matches.
function(compile_in_units target root)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BAYESLOGIT_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(unit IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "${unit}" name)
    foreach(source IN LISTS sources)
      file(RELATIVE_PATH path ${root} ${source})
      if(path MATCHES "^(${unit})/")
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
      endif()
    endforeach()
  endforeach()
endfunction()

# Code that runs once for a command, and not for each row, compiles in half the time if it is optimised less.
set(optimise_less $<$<CONFIG:Release>:-O1>)

# CMake also looks for packages beside the folders of PATH. One that it found in a conda environment would put all of
# that environment's headers before the system's, while the libraries stayed the system's.
if(SKBUILD)
  set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
endif()

include(GNUInstallDirs)
add_subdirectory(lib)
if(BAYESLOGIT_PROGRAM)
  add_subdirectory(app)
endif()
if(BAYESLOGIT_PYTHON)
  add_subdirectory(app/python)
endif()
if(BAYESLOGIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(BAYESLOGIT_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(PROJECT_IS_TOP_LEVEL AND BAYESLOGIT_PROGRAM)
  add_custom_target(installed)  # all that `cmake --install` copies, without the tests
  add_dependencies(installed bayeslogit bayeslogit_shared manual)
  install(FILES README.md TYPE DOC COMPONENT program)
  install(DIRECTORY docs data TYPE DOC COMPONENT program)
  install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program)

  # One package of these two components, so that it does not depend on MPI or Python.
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};bayeslogit;program;/;${PROJECT_BINARY_DIR};bayeslogit;library;/")
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The bayeslogit authors")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A program that takes a CSV file to a posterior, probabilities with intervals
and the model's evidence, and a C++20 library with its CMake package.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libreadstat1, libzip4 | libzip5, libexpat1")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libeigen3-dev (>= 3.4), bash-completion")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  include(CPack)
endif()
