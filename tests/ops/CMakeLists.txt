vtakit_test(ops WITH_CASES LIBRARIES vtakit::ops)
add_dependencies(test_ops vtakit)
list(JOIN VTAKIT_RTL_CORES " " cores)
target_compile_definitions(test_ops PRIVATE
  VTAKIT_RTL_CORES="$<$<TARGET_EXISTS:vtakit::hw>:${cores}>")
