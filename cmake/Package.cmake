# `cpack` in the build folder makes one .deb of all that `cmake --install` gives.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The framepipe project" CACHE STRING
  "The .deb's maintainer, as Name <address>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU pipeline for drone video")
set(CPACK_PACKAGE_DESCRIPTION
  "framepipe runs a chain of image filters over video and photos. One decode
feeds any number of videos, geotagged stills and arrays, and timestamps,
colour, sound and telemetry come through.

This package has the program, the C++ library and its headers.")
if(FRAMEPIPE_WITH_CUDA)
  string(APPEND CPACK_PACKAGE_DESCRIPTION "\nIt uses an NVIDIA GPU if there is one, and the CPU if not.")
else()
  string(APPEND CPACK_PACKAGE_DESCRIPTION "\nIt was built without CUDA, and runs on the CPU.")
endif()

set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/Layout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
