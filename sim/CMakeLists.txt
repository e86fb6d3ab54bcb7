vtakit_library(sim)
target_link_libraries(vtakit_sim PUBLIC vtakit::harness)
# What the compiler inlines here decides the model's speed, and must not shift with the batches.
set_target_properties(vtakit_sim PROPERTIES UNITY_BUILD OFF)
if(hwy_FOUND)
  target_link_libraries(vtakit_sim PRIVATE hwy::hwy)
  set_source_files_properties(src/values/without_simd.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(src/values/simd_datapath.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
# Packing a few scalars into a vector makes the next load wait for their stores.
set_source_files_properties(src/machine.cpp src/timing/cycle_model.cpp PROPERTIES
  COMPILE_OPTIONS -fno-tree-slp-vectorize)

if(VTAKIT_SYSTEMC)
  find_package(PkgConfig QUIET)
  if(PkgConfig_FOUND)
    pkg_check_modules(SystemC QUIET systemc>=2.3.3)
  endif()
  if(SystemC_FOUND)
    add_subdirectory(systemc)
  endif()
endif()
