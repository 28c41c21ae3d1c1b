find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

foreach(parser csv formula expression prior model workbook)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_include_directories(fuzz_${parser} PRIVATE ..)
  target_link_libraries(fuzz_${parser} PRIVATE bayeslogit_library fmt::fmt nlohmann_json::nlohmann_json)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
endforeach()

# A checksum would turn away every changed model before its parser saw it.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/lib/bayeslogit/analysis/model/model_file.cpp TARGET_DIRECTORY bayeslogit_library
             APPEND PROPERTY COMPILE_DEFINITIONS FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
