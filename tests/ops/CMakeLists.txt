vtakit_test(ops WITH_CASES LIBRARIES vtakit::ops)
add_dependencies(test_ops vtakit)
