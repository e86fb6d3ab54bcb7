set(script ${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake)
include(${script})
vtakit_check_links()
add_test(NAME architecture COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${script})

# A small project that breaks its table in several ways. Each must be found.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/planted)
file(WRITE ${planted}/docs/architecture.md [[
| `low/` | The base; nothing else | `high/shared.hpp` |
| `high/` | Above it | `low` |
| `apart/` | On its own | Nothing |
]])
file(WRITE ${planted}/CMakeLists.txt "cmake_minimum_required(VERSION 3.22)
project(planted NONE)
add_subdirectory(high)
add_subdirectory(apart)
include(${script})
vtakit_check_links()")
file(WRITE ${planted}/high/CMakeLists.txt "add_library(high INTERFACE)")
file(WRITE ${planted}/high/include/high/shared.hpp "")
file(WRITE ${planted}/high/include/high/other.hpp "")
file(WRITE ${planted}/low/CMakeLists.txt "")
file(WRITE ${planted}/low/low.cpp [[
#include <high/shared.hpp>
#include <high/other.hpp>
#include "../high/inner.hpp"
]])
file(WRITE ${planted}/apart/CMakeLists.txt "add_library(apart INTERFACE apart.hpp)
target_link_libraries(apart INTERFACE high)")
file(WRITE ${planted}/apart/apart.hpp "")
file(WRITE ${planted}/unlisted/CMakeLists.txt "")

add_test(NAME architecture.planted-includes COMMAND ${CMAKE_COMMAND} -DROOT=${planted} -P ${script})
set_tests_properties(architecture.planted-includes PROPERTIES
  PASS_REGULAR_EXPRESSION "unlisted/ has no row.*low/ may not use high/.*other.hpp.*low/ may not use high/.*inner.hpp"
  FAIL_REGULAR_EXPRESSION "shared.hpp")
add_test(NAME architecture.planted-link COMMAND ${CMAKE_COMMAND} -S ${planted} -B ${planted}-build)
set_tests_properties(architecture.planted-link PROPERTIES
  PASS_REGULAR_EXPRESSION "apart/ may not use high/: the target apart.*Configuring incomplete")
