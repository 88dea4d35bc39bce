find_package(nlohmann_json 3.10 REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp)  # before 0.8
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# Builds configs/*.yaml into the library, as the rows of a table.
file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
set(preset_rows "")
foreach(preset_file IN LISTS preset_files)
  cmake_path(GET preset_file STEM preset_name)
  file(READ ${preset_file} preset_text)
  string(APPEND preset_rows "Preset{\"${preset_name}\", R\"yaml(${preset_text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/presets.inc CONTENT "@preset_rows@" @ONLY)

framepipe_layer(pipeline)
target_include_directories(framepipe_pipeline PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(framepipe_pipeline
  PUBLIC framepipe_decode framepipe_encode framepipe_kernels
  PRIVATE nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp)
