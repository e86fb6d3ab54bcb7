if(NOT SKBUILD)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/venv/bin/python CACHE FILEPATH
      "The interpreter to build for, with nanobind installed")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(vtakit_python NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(vtakit_python PRIVATE vtakit::ops vtakit::fuzz vtakit_models vtakit_lstm fmt::fmt)
set_source_files_properties(src/module.cpp PROPERTIES
  COMPILE_DEFINITIONS VTAKIT_VERSION="${PROJECT_VERSION}")

# With links to its Python files the package is whole, for PYTHONPATH=build/python.
set(package ${CMAKE_CURRENT_BINARY_DIR}/vtakit)
set_target_properties(vtakit_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/vtakit vtakit/*.py)
foreach(module ${modules} calibrate)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/vtakit/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  # The wheel brings its shared libraries. pip moves commands and package apart, so each has a copy.
  set_target_properties(vtakit_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set_target_properties(vtakit lstm PROPERTIES INSTALL_RPATH $ORIGIN/../lib/vtakit)
  set_target_properties(lstm PROPERTIES OUTPUT_NAME vtakit-lstm)
  install(TARGETS vtakit_python DESTINATION vtakit COMPONENT python)
  install(TARGETS vtakit lstm DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  vtakit_bundle_libraries(vtakit/lib python)
  vtakit_bundle_libraries(${SKBUILD_DATA_DIR}/lib/vtakit python)
endif()
