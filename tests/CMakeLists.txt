find_package(Catch2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC vtakit::runtime Catch2::Catch2 fmt::fmt)
target_compile_definitions(test_support PRIVATE
  VTAKIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" VTAKIT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# vtakit_test(NAME [WITH_CASES] [LIBRARIES targets...]) makes one test program of a folder's
# *.cpp. WITH_CASES says that some of its tests are tagged [cases]: they need TVM's recordings, and
# are registered only if VTAKIT_CASES is set. The files are compiled as one unit and hardly
# optimised, since Catch2's macros dominate the time of a build.
function(vtakit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WITH_CASES "" LIBRARIES)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(test_${name} PRIVATE -Og)
  target_link_libraries(test_${name} PRIVATE test_support ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name} "~[cases]~[.]")
  if(arg_WITH_CASES AND NOT "$ENV{VTAKIT_CASES}" STREQUAL "")
    add_test(NAME ${name}.cases COMMAND test_${name} "[cases]")
    set_tests_properties(${name}.cases PROPERTIES ENVIRONMENT "VTAKIT_CASES=$ENV{VTAKIT_CASES}")
  endif()
endfunction()

add_test(NAME generated-files COMMAND vtakit-generate check ${PROJECT_SOURCE_DIR})

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
