# The C++ side of benchmark.py. The tests themselves run under pytest: see .ci/steps/python.
add_executable(python_baseline EXCLUDE_FROM_ALL baseline.cpp)
set_target_properties(python_baseline PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(python_baseline PRIVATE vtakit::ops vtakit::runtime)
