if(FRAMEPIPE_OWN_ENCODERS)
  framepipe_test(h26x framepipe_h26x)
  target_compile_options(h26x_tests PRIVATE -O1)  # They make and compare millions of samples.
endif()
