# No version is asked for here, since Eigen 5 refuses a request for 3.4, and Eigen 3.4 a range that reaches 5.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "bayeslogit needs Eigen 3.4 or later, and found ${Eigen3_VERSION}.")
endif()
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(FastFloat REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(bayeslogit_needs REQUIRED IMPORTED_TARGET GLOBAL libhwy>=1.0 libutf8proc libxxhash>=0.8)
find_path(FCCP_INCLUDE_DIR libfccp/csv.h REQUIRED)

# All of the library but its public interface, for the front ends and tests in this tree.
set(root ${CMAKE_CURRENT_SOURCE_DIR}/bayeslogit)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/*.cpp)
file(GLOB api_sources CONFIGURE_DEPENDS ${root}/api/*.cpp)
list(REMOVE_ITEM sources ${api_sources})

# The libraries for Stata, SPSS, SAS and Excel files are optional. They are not linked, but loaded by these names when a
# file needs them (see late_library.hpp).
set(formats ${root}/data/table/formats)
foreach(name readstat zip expat)
  string(TOUPPER BAYESLOGIT_${name} macro)
  find_library(${macro} ${name})
  if(${macro})
    file(REAL_PATH ${${macro}} path)
    string(REGEX MATCH "lib${name}\\.so\\.[0-9]+" soname ${path})
    set_property(SOURCE ${formats}/signatures.cpp ${formats}/statistical_file.cpp ${formats}/xml_archive.cpp
                 APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${soname}")
  else()
    message(WARNING "lib${name} was not found, so this build will refuse the files that need it.")
  endif()
endforeach()
if(NOT BAYESLOGIT_READSTAT)
  list(REMOVE_ITEM sources ${formats}/statistical_file.cpp)
endif()
if(NOT BAYESLOGIT_ZIP OR NOT BAYESLOGIT_EXPAT)
  list(REMOVE_ITEM sources ${formats}/workbook.cpp ${formats}/xml_archive.cpp)
endif()

add_library(bayeslogit_library STATIC ${sources})
set(run_once "analysis/(options|report)|commands" output)
compile_in_units(bayeslogit_library ${root} support inference
                 "support/(math|linalg|optimize)|inference/(rows|likelihood|prior)" "inference/(multilevel|fit)"
                 data/table data/design analysis "analysis/(model|predict)" analysis/misfit analysis/services ${run_once})
foreach(unit IN LISTS run_once)
  string(MAKE_C_IDENTIFIER "${unit}" unit)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/bayeslogit_library.dir/Unity/unity_${unit}_cxx.cxx
                              PROPERTIES COMPILE_OPTIONS "${optimise_less}")
endforeach()
set_target_properties(bayeslogit_library PROPERTIES OUTPUT_NAME bayeslogit POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(bayeslogit_library PUBLIC cxx_std_20)
# The two tables are compiled apart, so that a new row in either rebuilds nothing else.
set_source_files_properties(${root}/analysis/options/table.cpp ${root}/commands/door.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${optimise_less}"
                            COMPILE_DEFINITIONS BAYESLOGIT_VERSION="${PROJECT_VERSION}")
target_include_directories(bayeslogit_library PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(bayeslogit_library SYSTEM PRIVATE ${FCCP_INCLUDE_DIR})
target_link_libraries(bayeslogit_library
  PUBLIC Eigen3::Eigen
  PRIVATE Boost::headers FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json PkgConfig::bayeslogit_needs
          Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})

# Highway's shared library is slow to load, and only its assertions need it.
target_link_options(bayeslogit_library INTERFACE LINKER:--as-needed)

include(bayeslogit/output/embed_templates.cmake)
embed_templates(bayeslogit_library)

# The hot loops are compiled apart, since a large unit makes the compiler inline less. A name here that is no file stops
# the build, so that renaming one cannot slow it unnoticed.
set(vector_kernels support/math/column_kernels.cpp support/math/logistic_kernels.cpp support/math/product_kernels.cpp
                   support/math/link_kernels.cpp data/table/csv/decimal_kernels.cpp data/table/csv/scan.cpp)
list(TRANSFORM vector_kernels PREPEND ${root}/)
set(hot_loops ${vector_kernels} ${root}/support/linalg/products.cpp ${root}/data/design/encoder.cpp)
target_sources(bayeslogit_library PRIVATE ${hot_loops})
set_source_files_properties(${hot_loops} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The kernels keep vectors in arrays, which scalable vectors do not allow. SSSE3 would add nothing to SSE4.
set_source_files_properties(${vector_kernels} PROPERTIES
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

# What other projects link. It exports only boundary.hpp and v1/, so the linker cannot mix its copies of templates with
# theirs, and they need none of its dependencies but Eigen.
add_library(bayeslogit_shared SHARED ${api_sources})
compile_in_units(bayeslogit_shared ${root} api)
add_library(bayeslogit::bayeslogit ALIAS bayeslogit_shared)
set_target_properties(bayeslogit_shared PROPERTIES OUTPUT_NAME bayeslogit EXPORT_NAME bayeslogit
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(bayeslogit_shared INTERFACE cxx_std_20)
target_include_directories(bayeslogit_shared SYSTEM INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(bayeslogit_shared INTERFACE Eigen3::Eigen PRIVATE bayeslogit_library fmt::fmt)
# The thread pool outlives any call, so the library must not be unloaded.
target_link_options(bayeslogit_shared PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

install(TARGETS bayeslogit_shared EXPORT bayeslogit LIBRARY COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(PROJECT_IS_TOP_LEVEL)
  include(CMakePackageConfigHelpers)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bayeslogit)
  write_basic_package_version_file(bayeslogit-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES bayeslogit/bayeslogit.hpp bayeslogit/boundary.hpp bayeslogit/error.hpp bayeslogit/predictive_method.hpp
          bayeslogit/verdict.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bayeslogit COMPONENT library)
  install(DIRECTORY bayeslogit/v1 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bayeslogit COMPONENT library)
  file(RELATIVE_PATH includes_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(bayeslogit.pc.in bayeslogit.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bayeslogit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
  install(FILES bayeslogit-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/bayeslogit-config-version.cmake
          DESTINATION ${package_folder} COMPONENT library)
  install(EXPORT bayeslogit FILE bayeslogit-targets.cmake NAMESPACE bayeslogit:: DESTINATION ${package_folder}
          COMPONENT library)
endif()
