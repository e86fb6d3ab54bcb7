# vtakit_parse_variant(SPEC OUT) turns "CORE[:BUS_BITS[:vta_config.json]]" into a list of vta_core's
# parameters, NAME=VALUE each: the six of the configuration, then FAST and BUS_BITS.
function(vtakit_parse_variant spec out)
  if(NOT spec MATCHES "^(base|fast)(:(64|128)(:(.+))?)?$")
    message(FATAL_ERROR "'${spec}' is not of the form base|fast[:64|128[:vta_config.json]]")
  endif()
  string(COMPARE EQUAL "${CMAKE_MATCH_1}" fast fast)
  set(bus_bits 64)
  if(CMAKE_MATCH_3)
    set(bus_bits ${CMAKE_MATCH_3})
  endif()

  set(json "{}")
  if(CMAKE_MATCH_5)
    file(REAL_PATH "${CMAKE_MATCH_5}" file BASE_DIRECTORY ${PROJECT_SOURCE_DIR} EXPAND_TILDE)
    file(READ "${file}" json)
    string(JSON unused TYPE "${json}")  # Stops on text that is not JSON.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endif()

  # Older files give the block's two sides in place of LOG_BLOCK.
  string(JSON inputs ERROR_VARIABLE no_inputs GET "${json}" LOG_BLOCK_IN)
  string(JSON outputs ERROR_VARIABLE no_outputs GET "${json}" LOG_BLOCK_OUT)
  if(NOT no_inputs OR NOT no_outputs)
    if(NOT inputs EQUAL outputs)
      message(FATAL_ERROR "${file}: the RTL needs LOG_BLOCK_IN and LOG_BLOCK_OUT to be equal")
    endif()
    string(JSON json SET "${json}" LOG_BLOCK ${inputs})
  endif()

  # Absent keys keep their defaults. The three widths are not parameters: they can only be checked.
  set(parameters "")
  foreach(setting LOG_BATCH=0 LOG_BLOCK=4 LOG_UOP_BUFF_SIZE=15 LOG_INP_BUFF_SIZE=15
                  LOG_WGT_BUFF_SIZE=18 LOG_ACC_BUFF_SIZE=17
                  LOG_INP_WIDTH=3 LOG_WGT_WIDTH=3 LOG_ACC_WIDTH=5)
    string(REGEX REPLACE "=.*" "" key ${setting})
    string(JSON value ERROR_VARIABLE absent GET "${json}" ${key})
    if(NOT absent)
      if(NOT value MATCHES "^[0-9]+$" OR (key MATCHES WIDTH AND NOT setting STREQUAL ${key}=${value}))
        message(FATAL_ERROR "${file}: the RTL cannot be built with ${key} of ${value}")
      endif()
      set(setting ${key}=${value})
    endif()
    if(NOT key MATCHES WIDTH)
      list(APPEND parameters ${setting})
    endif()
  endforeach()
  set(${out} ${parameters} FAST=${fast} BUS_BITS=${bus_bits} PARENT_SCOPE)
endfunction()
