vtakit_test(network LIBRARIES vtakit_models)
target_compile_definitions(test_network PRIVATE VTAKIT_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(test_network vtakit stand_ins)

# Every object of the two libraries links with neither the compiler nor a simulator.
add_executable(network_alone alone/main.cpp)
set_target_properties(network_alone PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(network_alone PRIVATE
  -Wl,--whole-archive $<TARGET_FILE:vtakit_network> $<TARGET_FILE:vtakit_executor>
  -Wl,--no-whole-archive vtakit::network)
add_dependencies(test_network network_alone)
