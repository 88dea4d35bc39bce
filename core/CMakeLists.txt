find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

framepipe_layer(core)
target_include_directories(framepipe_core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(framepipe_core PUBLIC
  FRAMEPIPE_WITH_CUDA=$<BOOL:${FRAMEPIPE_WITH_CUDA}>
  FRAMEPIPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(framepipe_core PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog)
if(FRAMEPIPE_WITH_CUDA)
  target_link_libraries(framepipe_core PUBLIC CUDA::cudart_static)
endif()
