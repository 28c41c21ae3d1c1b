set(BAYESLOGIT_MPI AUTO CACHE STRING "Build bayeslogit-mpi: ON, OFF, or AUTO for where MPI is found")
if(NOT BAYESLOGIT_MPI)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)  # the C interface is all that is used
if(BAYESLOGIT_MPI STREQUAL "AUTO")
  find_package(MPI QUIET COMPONENTS CXX)
else()
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
if(NOT MPI_CXX_FOUND)
  return()
endif()

add_executable(bayeslogit-mpi main.cpp mpi_communicator.cpp)
set_target_properties(bayeslogit-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(bayeslogit-mpi PRIVATE bayeslogit_app MPI::MPI_CXX)
install(TARGETS bayeslogit-mpi COMPONENT mpi EXCLUDE_FROM_ALL)
