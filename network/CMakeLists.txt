if(VTAKIT_ONNX)
  add_subdirectory(onnx)
endif()
