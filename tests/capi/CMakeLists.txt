vtakit_test(capi)
target_compile_definitions(test_capi PRIVATE VTAKIT_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(test_capi vtakit vtakit-cosim stand_ins)

foreach(log_block 4 3)
  add_executable(capi_client_${log_block} client.c)
  target_link_libraries(capi_client_${log_block} PRIVATE vtakit::vta)
  set_target_properties(capi_client_${log_block} PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(test_capi capi_client_${log_block})
endforeach()
target_compile_definitions(capi_client_3 PRIVATE VTA_LOG_BLOCK=3 VTA_LOG_WGT_BUFF_SIZE=15
                           VTA_LOG_INP_BUFF_SIZE=14 VTA_LOG_ACC_BUFF_SIZE=16)
