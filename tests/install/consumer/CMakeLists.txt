# Someone else's project. With -DREPOSITORY=URL it fetches bayeslogit; otherwise it finds an installed one.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(bayeslogit GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${REVISION})
  FetchContent_MakeAvailable(bayeslogit)
else()
  find_package(bayeslogit 0.1 REQUIRED)
endif()
enable_testing()

add_executable(example library_example.cpp)
target_link_libraries(example PRIVATE bayeslogit::bayeslogit)

add_executable(analyses analyses.cpp)
target_link_libraries(analyses PRIVATE bayeslogit::bayeslogit)

# Unoptimised, Eigen's inline functions are left for the linker to merge.
add_executable(native own_eigen.cpp)
target_compile_options(native PRIVATE -O0 -march=native)
target_link_libraries(native PRIVATE bayeslogit::bayeslogit)

# These differ from the library's settings on any processor.
add_executable(unusual own_eigen.cpp)
target_compile_options(unusual PRIVATE -O0 -fvisibility=hidden)
target_compile_definitions(unusual PRIVATE EIGEN_MAX_ALIGN_BYTES=64 EIGEN_DEFAULT_TO_ROW_MAJOR)
target_link_libraries(unusual PRIVATE bayeslogit::bayeslogit)
