set(VTAKIT_RTL_CORES "base;fast" CACHE STRING "Cores to Verilate in the default configuration")
set(VTAKIT_RTL_VARIANTS "" CACHE STRING
    "Cores to Verilate besides base and fast: a list of base|fast[:64|128[:vta_config.json]]")
option(VTAKIT_RTL_COVERAGE "Verilate with assertions, and write line coverage to coverage/" OFF)

include(cmake/Variant.cmake)
find_package(ZLIB REQUIRED)

file(STRINGS rtl/sources.f rtl_sources)
list(TRANSFORM rtl_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/rtl/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rtl/sources.f)

# Verilator's output and run-time library are a target apart, since their warnings are not ours.
add_library(vtakit_verilated OBJECT)
set_target_properties(vtakit_verilated PROPERTIES UNITY_BUILD OFF)
target_compile_options(vtakit_verilated PRIVATE -w)
# It only borrows headers. Were their libraries linked, Ninja would compile those before it could
# reconfigure.
target_include_directories(vtakit_verilated PRIVATE
  src ${PROJECT_SOURCE_DIR}/support/include ${PROJECT_SOURCE_DIR}/isa/include
  ${PROJECT_SOURCE_DIR}/driver/include ${PROJECT_SOURCE_DIR}/harness/include)

# Turning wide copies into loops, and splitting always blocks, each slow this design by 5 to 8%.
# With --x-initial unique, src/power_up.cpp can choose the first values at run time.
set(verilator_flags -O3 -fno-reloop -fno-split --x-assign fast --x-initial unique
    --timescale 1ns/1ps --no-trace-params --trace-structs --trace-max-width 512 --output-split 0)
if(VTAKIT_RTL_COVERAGE)
  list(APPEND verilator_flags --assert --coverage-line)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/coverage)
  target_compile_definitions(vtakit_verilated PRIVATE
    VTAKIT_COVERAGE_DIR="${PROJECT_BINARY_DIR}/coverage")
endif()

set(tops "")
foreach(spec ${VTAKIT_RTL_CORES} ${VTAKIT_RTL_VARIANTS})
  vtakit_parse_variant("${spec}" parameters)
  list(TRANSFORM parameters REPLACE ".*=" "" OUTPUT_VARIABLE values)
  string(JOIN _ top Vvta ${values})
  if(top IN_LIST tops)
    continue()
  endif()
  list(APPEND tops ${top})

  list(TRANSFORM parameters PREPEND -G)
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${top})
  verilate(vtakit_verilated PREFIX ${top} TOP_MODULE vta_core TRACE_FST DIRECTORY ${directory}
           SOURCES src/simulation.vlt ${rtl_sources} INCLUDE_DIRS rtl
           VERILATOR_ARGS ${verilator_flags} ${parameters}
           OPT_FAST "-include sign_extension.hpp" OPT_SLOW -O0)

  # Verilator's headers are not declared as outputs; this source changes whenever they do.
  set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/variants.cpp APPEND
               PROPERTY OBJECT_DEPENDS ${directory}/${top}.cpp)

  list(POP_BACK values bus_bits fast)
  list(JOIN values ", " config)
  string(APPEND variant_includes "#include \"${top}.h\"\n")
  string(APPEND variant_entries
         "      {{{${config}}, Core(${fast}), ${bus_bits}}, VerilatedCircuit<${top}>::make},\n")
endforeach()
set_property(SOURCE ${VERILATOR_ROOT}/include/verilated_fst_c.cpp APPEND
             PROPERTY COMPILE_OPTIONS -DVTAKIT_HOOK_FST -include fst_hooks.hpp)
configure_file(src/variants.cpp.in variants.cpp @ONLY)
target_sources(vtakit_verilated PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/variants.cpp)

vtakit_library(hw $<TARGET_OBJECTS:vtakit_verilated>)
target_link_libraries(vtakit_hw PUBLIC vtakit::harness PRIVATE ZLIB::ZLIB Threads::Threads)

target_include_directories(vtakit_hw SYSTEM PRIVATE
  ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)

add_subdirectory(synth)
