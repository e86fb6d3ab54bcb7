add_subdirectory(stand_ins)
add_subdirectory(neon)

add_executable(static_buffer programs/static_buffer.cpp)
target_link_libraries(static_buffer PRIVATE vtakit::driver)
set_target_properties(static_buffer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

vtakit_test(board WITH_CASES LIBRARIES vtakit_lstm)
target_sources(test_board PRIVATE ${PROJECT_SOURCE_DIR}/driver/baremetal/bare_metal.cpp)
target_compile_definitions(test_board PRIVATE VTAKIT_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(test_board stand_ins static_buffer vtakit vtakit-cosim lstm)

add_test(NAME board.tcl COMMAND tclsh ${CMAKE_CURRENT_SOURCE_DIR}/tcl/scripts.tcl
                                -tmpdir ${CMAKE_CURRENT_BINARY_DIR})
