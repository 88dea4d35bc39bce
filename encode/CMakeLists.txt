include(${PROJECT_SOURCE_DIR}/cmake/CudaLibraries.cmake)
find_package(PkgConfig REQUIRED)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET GLOBAL libexif>=0.6.23)

framepipe_layer(encode)
target_link_libraries(framepipe_encode PUBLIC framepipe_media PRIVATE PkgConfig::EXIF)
target_compile_definitions(framepipe_encode PUBLIC
  FRAMEPIPE_WITH_NVJPEG=$<BOOL:${FRAMEPIPE_WITH_NVJPEG}>)

# nvJPEG is loaded at run time, so that the program starts without it.
if(FRAMEPIPE_WITH_NVJPEG)
  cmake_path(GET FRAMEPIPE_NVJPEG_LIBRARY PARENT_PATH nvjpeg_folder)
  set_source_files_properties(codec/nvjpeg_cuda.cpp PROPERTIES
    COMPILE_OPTIONS "-idirafter${FRAMEPIPE_NVJPEG_INCLUDE_DIR}"  # after the toolkit's own headers
    COMPILE_DEFINITIONS FRAMEPIPE_NVJPEG_FOLDER="${nvjpeg_folder}")
  target_link_libraries(framepipe_encode PRIVATE ${CMAKE_DL_LIBS})
else()
  set_source_files_properties(codec/nvjpeg_cuda.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
