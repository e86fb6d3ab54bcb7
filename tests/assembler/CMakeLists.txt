vtakit_test(assembler WITH_CASES)
add_dependencies(test_assembler vtakit)
