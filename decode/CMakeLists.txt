find_package(JPEG REQUIRED)
find_package(TIFF 4.5 REQUIRED)

framepipe_layer(decode)
target_link_libraries(framepipe_decode
  PUBLIC framepipe_media PRIVATE JPEG::JPEG TIFF::TIFF ${CMAKE_DL_LIBS})
