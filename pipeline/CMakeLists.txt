find_package(nlohmann_json 3.10 REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp)  # before 0.8
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

framepipe_layer(pipeline)
framepipe_no_hot_loops(framepipe_pipeline)
framepipe_embed(framepipe_pipeline presets ${PROJECT_SOURCE_DIR}/configs/*.yaml)
target_link_libraries(framepipe_pipeline
  PUBLIC framepipe_decode framepipe_encode framepipe_stages
  PRIVATE nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp)
