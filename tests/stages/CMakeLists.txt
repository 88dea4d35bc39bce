framepipe_test(stages framepipe_pipeline framepipe_reference)
target_compile_options(stages_tests PRIVATE -O1)  # they work out their expected pixels themselves
