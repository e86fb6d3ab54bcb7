add_subdirectory(stand_ins)
add_subdirectory(neon)

vtakit_test(board WITH_CASES)
target_compile_definitions(test_board PRIVATE VTAKIT_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(test_board stand_ins vtakit vtakit-cosim lstm)
