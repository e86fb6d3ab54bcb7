vtakit_test(ops WITH_CASES LIBRARIES vtakit::ops)
