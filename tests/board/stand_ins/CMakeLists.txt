# What a board has and a test machine lacks, in build/stand-ins.
add_custom_target(stand_ins)
function(stand_in target file)
  add_library(${target} MODULE ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tools/cosim)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
  add_dependencies(stand_ins ${target})
endfunction()

stand_in(stand_in_registers registers.so registers.cpp ram.cpp)
stand_in(stand_in_xrt libxrt_coreutil.so.2 allocators.cpp)
stand_in(stand_in_cma libcma.so allocators.cpp)
