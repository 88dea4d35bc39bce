if(FRAMEPIPE_OWN_ENCODERS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(DE265 REQUIRED IMPORTED_TARGET libde265)
  framepipe_test(h26x framepipe_h26x PkgConfig::DE265)
  target_compile_options(h26x_tests PRIVATE -O1)  # They make and compare millions of samples.
endif()
