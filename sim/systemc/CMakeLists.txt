set(VTAKIT_SYSTEMC_STANDARD 201703L CACHE STRING "The __cplusplus that SystemC was built with")

vtakit_library(systemc)
target_link_libraries(vtakit_systemc PUBLIC vtakit::sim ${SystemC_LINK_LIBRARIES})
target_include_directories(vtakit_systemc SYSTEM PUBLIC ${SystemC_INCLUDE_DIRS})
target_compile_definitions(vtakit_systemc PUBLIC SC_CPLUSPLUS=${VTAKIT_SYSTEMC_STANDARD})
