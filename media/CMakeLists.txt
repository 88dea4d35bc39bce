find_package(PkgConfig REQUIRED)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET GLOBAL
  libavcodec>=59.37 libavformat>=59.27 libavutil>=57.28 libswresample libswscale)

framepipe_layer(media)
target_link_libraries(framepipe_media PUBLIC framepipe_core PkgConfig::FFMPEG)
