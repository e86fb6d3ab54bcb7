vtakit_test(profile)
add_dependencies(test_profile vtakit)
target_compile_definitions(test_profile PRIVATE $<$<TARGET_EXISTS:vtakit::hw>:VTAKIT_HAS_RTL>)

# For check_report.py, which needs the embeddable form that no command writes.
add_executable(report_fragment fragment/main.cpp)
set_target_properties(report_fragment PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(report_fragment PRIVATE vtakit::runtime)
