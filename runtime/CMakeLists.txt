vtakit_library(runtime)
target_link_libraries(vtakit_runtime PUBLIC vtakit::sim vtakit::cases vtakit::profile)
if(TARGET vtakit::hw)
  target_link_libraries(vtakit_runtime PUBLIC vtakit::hw)
  set_source_files_properties(src/backends.cpp PROPERTIES COMPILE_DEFINITIONS VTAKIT_HAS_RTL)
endif()

add_subdirectory(capi)
