find_package(JPEG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

framepipe_layer(decode)
target_include_directories(framepipe_decode SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(framepipe_decode
  PUBLIC framepipe_kernels framepipe_media PRIVATE JPEG::JPEG TIFF::TIFF ZLIB::ZLIB ${CMAKE_DL_LIBS})
