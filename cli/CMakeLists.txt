find_package(CLI11 2.1 REQUIRED)

framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(framepipe ${sources})
framepipe_no_hot_loops(framepipe)
framepipe_embed(framepipe scripts ${CMAKE_CURRENT_SOURCE_DIR}/completion/scripts/*)
target_link_libraries(framepipe PRIVATE framepipe_pipeline CLI11::CLI11)
