find_package(doctest REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp harness/*.cpp)
add_executable(bayeslogit_tests ${sources})
compile_in_units(bayeslogit_tests ${CMAKE_CURRENT_SOURCE_DIR} "support|data" inference "inference/(laplace|sampling|ep)"
                 "analysis|commands|output|reference" api cli harness)
set_source_files_properties(harness/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(bayeslogit_tests PRIVATE bayeslogit::bayeslogit)
target_compile_definitions(bayeslogit_tests PRIVATE PROGRAM="$<TARGET_FILE:bayeslogit>")
add_dependencies(bayeslogit_tests bayeslogit)

# The tests of the numbers start no other program, so they can run under an emulator.
file(GLOB_RECURSE numerical CONFIGURE_DEPENDS support/math/*_test.cpp support/linalg/*_test.cpp data/table/*_test.cpp
     inference/laplace/*_test.cpp inference/sampling/*_test.cpp inference/ep/*_test.cpp)
list(FILTER numerical EXCLUDE REGEX workbook_test)  # its libraries are loaded from the running system
add_executable(numerical_tests EXCLUDE_FROM_ALL ${numerical} harness/main.cpp harness/simulated_data.cpp)
set_target_properties(numerical_tests PROPERTIES UNITY_BUILD ${BAYESLOGIT_UNITY} UNITY_BUILD_MODE GROUP
                      EXPORT_COMPILE_COMMANDS OFF)  # or clang-tidy would read these files twice

foreach(target bayeslogit_tests numerical_tests)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE bayeslogit_library Boost::headers doctest::doctest fmt::fmt
                        nlohmann_json::nlohmann_json PkgConfig::bayeslogit_needs)
  target_compile_definitions(${target} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -O1)  # the time goes into the library; this halves the build
endforeach()

# One CTest entry for each file.
list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  add_test(NAME ${name} COMMAND bayeslogit_tests --source-file=*/tests/${name})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
set_tests_properties(inference/multilevel/accuracy_test.cpp PROPERTIES COST 1000)  # the longest starts first
# glibc's newlocale leaks its copy of LOCPATH.
set_tests_properties(api/locale_test.cpp PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)

add_executable(library_example reference/library_example.cpp)
target_link_libraries(library_example PRIVATE bayeslogit::bayeslogit)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data ${CMAKE_CURRENT_BINARY_DIR}/data SYMBOLIC)
add_test(NAME library_example COMMAND library_example)
set_tests_properties(library_example PROPERTIES PASS_REGULAR_EXPRESSION "p = 0\\.[0-9]+, from 0\\.[0-9]+ to 0\\.[0-9]+")

add_executable(bench_linear_algebra EXCLUDE_FROM_ALL bench/linear_algebra.cpp)
target_link_libraries(bench_linear_algebra PRIVATE bayeslogit_library fmt::fmt ${CMAKE_DL_LIBS})

add_executable(bench_scoring EXCLUDE_FROM_ALL bench/scoring.cpp)
target_link_libraries(bench_scoring PRIVATE bayeslogit::bayeslogit)

if(BAYESLOGIT_READSTAT)
  add_executable(bench_bare_parse EXCLUDE_FROM_ALL bench/bare_parse.cpp)
  target_link_libraries(bench_bare_parse PRIVATE ${BAYESLOGIT_READSTAT})
endif()
