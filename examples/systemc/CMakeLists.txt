if(TARGET vtakit::systemc)
  add_library(systemc_platform STATIC platform.cpp)
  target_include_directories(systemc_platform PUBLIC .)
  target_link_libraries(systemc_platform PUBLIC vtakit::systemc)

  add_executable(systemc-lstm main.cpp)
  target_link_libraries(systemc-lstm PRIVATE systemc_platform vtakit_lstm vtakit_cli)
endif()
