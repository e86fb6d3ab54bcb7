vtakit_test(ops WITH_CASES LIBRARIES vtakit::ops)
if(TARGET vtakit::hw)  # Then no trial on the RTL may go missing.
  set_tests_properties(ops PROPERTIES FAIL_REGULAR_EXPRESSION "skipped a trial")
endif()
add_dependencies(test_ops vtakit)
list(JOIN VTAKIT_RTL_CORES " " cores)
target_compile_definitions(test_ops PRIVATE
  VTAKIT_RTL_CORES="$<$<TARGET_EXISTS:vtakit::hw>:${cores}>")
