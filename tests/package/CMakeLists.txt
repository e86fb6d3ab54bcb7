# Installs this build, then builds and runs a project that knows only the installed package.
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  return()
endif()
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME package.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME package.use COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer ${CMAKE_CURRENT_BINARY_DIR}/consumer
  --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${prefix}
  --test-command consumer)
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(package.use PROPERTIES FIXTURES_REQUIRED installed)
