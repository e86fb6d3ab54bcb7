set(VTAKIT_SYNTH_VARIANTS "base;fast" CACHE STRING
    "Cores that the synth target maps: a list of base|fast[:64|128[:vta_config.json]]")

set(commands "")
foreach(spec ${VTAKIT_SYNTH_VARIANTS})
  vtakit_parse_variant("${spec}" parameters)
  string(MAKE_C_IDENTIFIER "${spec}" folder)
  list(APPEND commands COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/synthesize.py
       --output ${PROJECT_BINARY_DIR}/synth/${folder} ${parameters})
endforeach()
add_custom_target(synth ${commands} USES_TERMINAL VERBATIM
                  COMMENT "Synthesising with Yosys, a few minutes for each core")
