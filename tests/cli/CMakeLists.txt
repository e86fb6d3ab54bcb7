vtakit_test(cli LIBRARIES vtakit::support)
add_dependencies(test_cli vtakit lstm gemm)
