if(NOT TARGET vtakit::hw)
  return()
endif()

vtakit_test(hw WITH_CASES LIBRARIES vtakit::hw)

find_program(YOSYS yosys)
if(YOSYS)
  add_test(NAME hw.lut-multiplier COMMAND ${YOSYS} -q lut_multiplier.ys
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
