find_package(JPEG REQUIRED)
find_package(TIFF REQUIRED)

framepipe_test(decode framepipe_decode JPEG::JPEG TIFF::TIFF)
