include(${PROJECT_SOURCE_DIR}/cmake/CudaLibraries.cmake)
find_package(PkgConfig REQUIRED)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET GLOBAL libexif>=0.6.23)
pkg_check_modules(PUGIXML REQUIRED IMPORTED_TARGET GLOBAL pugixml)

framepipe_layer(encode)
framepipe_no_hot_loops(framepipe_encode)
target_link_libraries(framepipe_encode PUBLIC framepipe_media PRIVATE PkgConfig::EXIF PkgConfig::PUGIXML)
target_compile_definitions(framepipe_encode PUBLIC
  FRAMEPIPE_WITH_H26X=$<BOOL:${FRAMEPIPE_OWN_ENCODERS}>
  FRAMEPIPE_WITH_NVJPEG=$<BOOL:${FRAMEPIPE_WITH_NVJPEG}>)

# Our own encoders are a library apart, so that a build can leave them out, and optimize them when
# it optimizes nothing else.
framepipe_sources(h26x_sources ${CMAKE_CURRENT_SOURCE_DIR}/h26x)
list(FILTER h26x_sources EXCLUDE REGEX "/backend\\.cpp$")
get_target_property(encode_sources framepipe_encode SOURCES)
list(REMOVE_ITEM encode_sources ${h26x_sources})
if(FRAMEPIPE_OWN_ENCODERS)
  add_library(framepipe_h26x STATIC ${h26x_sources})
  target_link_libraries(framepipe_h26x PUBLIC framepipe_media)
  target_compile_options(framepipe_h26x PRIVATE $<$<AND:$<CONFIG:Debug>,$<COMPILE_LANGUAGE:CXX>>:-O1>)
  framepipe_pixel_loops(framepipe_h26x)
  target_link_libraries(framepipe_encode PUBLIC framepipe_h26x)
else()
  list(REMOVE_ITEM encode_sources ${CMAKE_CURRENT_SOURCE_DIR}/h26x/backend.cpp)
endif()
set_target_properties(framepipe_encode PROPERTIES SOURCES "${encode_sources}")

# nvJPEG is loaded at run time, so that the program starts without it.
set(nvjpeg_sources codec/nvjpeg_encoder_cuda.cpp codec/nvjpeg_library_cuda.cpp)
if(FRAMEPIPE_WITH_NVJPEG)
  cmake_path(GET FRAMEPIPE_NVJPEG_LIBRARY PARENT_PATH nvjpeg_folder)
  set_source_files_properties(${nvjpeg_sources} PROPERTIES
    COMPILE_OPTIONS "-idirafter${FRAMEPIPE_NVJPEG_INCLUDE_DIR}"  # after the toolkit's own headers
    COMPILE_DEFINITIONS FRAMEPIPE_NVJPEG_FOLDER="${nvjpeg_folder}")
  target_link_libraries(framepipe_encode PRIVATE ${CMAKE_DL_LIBS})
else()
  set_source_files_properties(${nvjpeg_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
