# Defines framepipe_opencv if OpenCV's core and imgproc are installed. Debian keeps OpenCV's CMake
# package apart from them, with every other module, so this looks for the files.
include_guard(GLOBAL)

find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(OPENCV_CORE_LIBRARY opencv_core)
find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc)

if(OPENCV_INCLUDE_DIR AND OPENCV_CORE_LIBRARY AND OPENCV_IMGPROC_LIBRARY)
  add_library(framepipe_opencv INTERFACE)
  target_include_directories(framepipe_opencv SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
  target_link_libraries(framepipe_opencv INTERFACE ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY})
else()
  message(STATUS "framepipe: no OpenCV, so no tests or benchmarks beside it")
endif()
