# lstm_network: the example without its main(). `vtakit board test`, the SystemC platform and the
# bare-metal program run it too.
include_guard(GLOBAL)
function(add_lstm_network here)
  # The default data is compiled in, so that the example also runs where there are no files.
  foreach(name weights biases inputs)
    file(READ ${here}/data/${name}.txt ${name})
    string(REGEX REPLACE "[0-9]+" "\\0," ${name} "${${name}}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${here}/data/${name}.txt)
  endforeach()
  configure_file(${here}/default_data.hpp.in lstm_data/default_data.hpp @ONLY)

  add_library(lstm_network STATIC ${here}/network.cpp ${here}/accelerated.cpp)
  target_include_directories(lstm_network PUBLIC ${here} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/lstm_data)
  target_link_libraries(lstm_network PUBLIC vtakit::driver PRIVATE fmt::fmt)
endfunction()
add_lstm_network(${CMAKE_CURRENT_LIST_DIR})
