# The half of ops/ that runs an Executable. It needs only the driver, so bare metal takes it too.
file(GLOB executor_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/src/run/*.cpp)
list(APPEND executor_sources
  ${CMAKE_CURRENT_LIST_DIR}/src/array.cpp ${CMAKE_CURRENT_LIST_DIR}/src/codegen/layout.cpp)
