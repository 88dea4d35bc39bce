include(${PROJECT_SOURCE_DIR}/cmake/OpenCvPeer.cmake)
if(TARGET framepipe_opencv)
  framepipe_test(opencv framepipe_kernel_harness framepipe_opencv)
  set_target_properties(opencv_tests PROPERTIES UNITY_BUILD OFF)  # to stay under .clang-tidy here
endif()
