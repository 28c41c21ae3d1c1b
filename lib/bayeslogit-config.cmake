include(CMakeFindDependencyMacro)
find_dependency(Eigen3 NO_MODULE)  # Eigen 5 refuses a request for 3.4

# Found through the link /lib, the package would look for its headers in /include.
get_filename_component(bayeslogit_targets "${CMAKE_CURRENT_LIST_DIR}/bayeslogit-targets.cmake" REALPATH)
include("${bayeslogit_targets}")
unset(bayeslogit_targets)
