vtakit_library(runtime)
target_link_libraries(vtakit_runtime PUBLIC vtakit::sim)
if(TARGET vtakit::hw)
  target_link_libraries(vtakit_runtime PUBLIC vtakit::hw)
  set_source_files_properties(src/backends.cpp PROPERTIES COMPILE_DEFINITIONS VTAKIT_HAS_RTL)
endif()
include(report/Embed.cmake)

add_subdirectory(capi)
