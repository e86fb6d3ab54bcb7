# Running, saving and loading a compiled network. It links no compiler, and no ONNX.
vtakit_library(network)
target_link_libraries(vtakit_network PUBLIC vtakit::executor PRIVATE vtakit::support)

if(VTAKIT_ONNX)
  add_subdirectory(onnx)
endif()
