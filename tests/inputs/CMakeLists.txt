vtakit_test(inputs LIBRARIES vtakit::support)
add_dependencies(test_inputs vtakit)
