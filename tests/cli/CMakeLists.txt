vtakit_test(cli)
add_dependencies(test_cli vtakit lstm gemm)
