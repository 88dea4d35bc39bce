framepipe_test(stages framepipe_pipeline framepipe_reference)
target_compile_options(stages_tests PRIVATE -O1)  # they work out their expected pixels themselves

# The stage that docs/architecture.md prints. It is compiled alone, so its includes must suffice.
set(page_path ${PROJECT_SOURCE_DIR}/docs/architecture.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_path})
file(READ ${page_path} page)
string(REGEX REPLACE ".*\n## Add a stage\n" "" page "${page}")
if(NOT page MATCHES "\n```cpp\n([^`]*)```\n")
  message(FATAL_ERROR "${page_path} has no C++ example under \"Add a stage\"")
endif()
set(example ${CMAKE_CURRENT_BINARY_DIR}/documented_stage.cpp)
file(CONFIGURE OUTPUT ${example} CONTENT "@CMAKE_MATCH_1@" @ONLY)
target_sources(stages_tests PRIVATE ${example})
set_source_files_properties(${example} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
