find_package(PkgConfig REQUIRED)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET GLOBAL libexif>=0.6.23)

framepipe_layer(encode)
target_link_libraries(framepipe_encode PUBLIC framepipe_media PRIVATE PkgConfig::EXIF)
