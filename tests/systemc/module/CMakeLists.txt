add_executable(test_systemc_module main.cpp)
target_link_libraries(test_systemc_module PRIVATE systemc_platform)
target_compile_options(test_systemc_module PRIVATE -O0)
set_target_properties(test_systemc_module PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME systemc.module COMMAND test_systemc_module)
