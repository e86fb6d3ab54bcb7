vtakit_test(capi WITH_CASES)
target_compile_definitions(test_capi PRIVATE VTAKIT_BUILD_DIR="${PROJECT_BINARY_DIR}"
                           HAS_RTL=$<TARGET_EXISTS:vtakit::hw>)
add_dependencies(test_capi vtakit vtakit-cosim stand_ins)

# A program on libvta, which test_capi runs.
function(capi_program name)
  add_executable(capi_${name} ${ARGN})
  target_link_libraries(capi_${name} PRIVATE vtakit::vta)
  set_target_properties(capi_${name} PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(test_capi capi_${name})
endfunction()

capi_program(corners corners.c)
capi_program(client_4 client.c)
capi_program(client_3 client.c)
target_compile_definitions(capi_client_3 PRIVATE VTA_LOG_BLOCK=3 VTA_LOG_WGT_BUFF_SIZE=15
                           VTA_LOG_INP_BUFF_SIZE=14 VTA_LOG_ACC_BUFF_SIZE=16)

capi_program(tvm_host tvm/host.cpp ${PROJECT_SOURCE_DIR}/runtime/capi/tvm/tvm_profiler.cpp)
target_include_directories(capi_tvm_host PRIVATE tvm/stand_in)
target_link_libraries(capi_tvm_host PRIVATE vtakit::runtime fmt::fmt)
