# A program apart, since its fake driver takes the real one's place for the whole process. The
# headers must be those that FFmpeg was built with.
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFNVCODEC IMPORTED_TARGET ffnvcodec)
if(NOT FFNVCODEC_FOUND)
  message(WARNING "framepipe: no tests of NVENC, which need nv-codec-headers")
  return()
endif()

add_library(fake_nvenc SHARED ../nvenc_driver/nvenc.cpp)
add_library(fake_cuda SHARED ../nvenc_driver/cuda.cpp)
set_target_properties(fake_nvenc PROPERTIES OUTPUT_NAME nvidia-encode)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda)
set_target_properties(fake_nvenc fake_cuda PROPERTIES SOVERSION 1 CXX_VISIBILITY_PRESET default)
target_include_directories(fake_nvenc PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fake_nvenc PRIVATE PkgConfig::FFNVCODEC)

# FFmpeg gives up unless it finds every function that it knows of, though NVENC needs only a few.
file(READ ${FFNVCODEC_INCLUDEDIR}/ffnvcodec/dynlink_loader.h loader)
string(REGEX MATCHALL "\"cu[A-Z][A-Za-z0-9_]+\"" functions "${loader}")
list(FILTER functions EXCLUDE REGEX "cuDeviceGetCount|cuDeviceComputeCapability|cuCtxCreate")
list(TRANSFORM functions REPLACE "\"(.*)\"" "LINKER:--defsym=\\1=succeed")
target_link_options(fake_cuda PRIVATE ${functions})

framepipe_test(nvenc framepipe_encode PkgConfig::FFNVCODEC ${CMAKE_DL_LIBS})
add_dependencies(nvenc_tests fake_nvenc fake_cuda)
target_compile_definitions(nvenc_tests PRIVATE
  FAKE_NVENC="$<TARGET_FILE:fake_nvenc>" FAKE_CUDA="$<TARGET_FILE:fake_cuda>")
