# The default data is compiled in, so that the example also runs where there are no files.
foreach(name weights biases inputs)
  file(READ data/${name}.txt ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${name}.txt)
endforeach()
configure_file(default_data.hpp.in default_data.hpp @ONLY)

add_library(lstm_network STATIC network.cpp accelerated.cpp)
target_include_directories(lstm_network PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(lstm_network PUBLIC vtakit::driver PRIVATE fmt::fmt)

if(TARGET vtakit_cli)
  add_executable(lstm main.cpp)
  target_link_libraries(lstm PRIVATE lstm_network vtakit_cli)
endif()
