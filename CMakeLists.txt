cmake_minimum_required(VERSION 3.22)
project(bayeslogit VERSION 0.1.0 DESCRIPTION "Bayesian logistic regression" LANGUAGES CXX)

option(BAYESLOGIT_PROGRAM "Build the program" ${PROJECT_IS_TOP_LEVEL})
option(BAYESLOGIT_TESTS "Build the tests, which need the program" ${BAYESLOGIT_PROGRAM})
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
if(BAYESLOGIT_SANITIZE)
  add_compile_options(-fsanitize=${BAYESLOGIT_SANITIZE} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${BAYESLOGIT_SANITIZE})
endif()

add_subdirectory(lib)
if(BAYESLOGIT_PROGRAM)
  add_subdirectory(app)
endif()
if(BAYESLOGIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
