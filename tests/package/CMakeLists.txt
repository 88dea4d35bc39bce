# A .deb can depend only on libraries that the system's packages hold.
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
if(DPKG_SHLIBDEPS AND FILE_PROGRAM AND FFMPEG_libavcodec_PREFIX STREQUAL "/usr"
   AND NOT FRAMEPIPE_SANITIZE)
  add_test(NAME DebianPackageWorks
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-deb ${CMAKE_CPACK_COMMAND} ${PROJECT_BINARY_DIR})
  set_tests_properties(DebianPackageWorks PROPERTIES LABELS package TIMEOUT 300)
else()
  message(STATUS "framepipe: no test of the .deb, which needs Debian's tools and FFmpeg")
endif()
