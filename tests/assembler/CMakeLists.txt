vtakit_test(assembler)
add_dependencies(test_assembler vtakit)
