framepipe_test(core)
