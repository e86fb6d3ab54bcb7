# The three-cell LSTM that `vtakit board test`, Python's vtakit.lstm() and the examples run. It needs
# only the driver, so a bare-metal project can add this folder too.

# The default data is compiled in, so that it also runs where there are no files.
foreach(name weights biases inputs)
  file(READ data/${name}.txt ${name})
  string(REGEX REPLACE "[0-9]+" "\\0," ${name} "${${name}}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${name}.txt)
endforeach()
configure_file(src/default_data.hpp.in default_data.hpp @ONLY)

add_library(vtakit_lstm STATIC src/reference.cpp src/accelerated.cpp)
target_include_directories(vtakit_lstm PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(vtakit_lstm PUBLIC vtakit::driver PRIVATE fmt::fmt)
