include(${PROJECT_SOURCE_DIR}/cmake/OpenCvPeer.cmake)
if(TARGET framepipe_opencv)
  framepipe_test(opencv framepipe_kernel_harness framepipe_opencv)
endif()
