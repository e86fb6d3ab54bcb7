# Debian's ONNXConfig.cmake names files that its package lacks, so the library is found by hand.
find_package(Protobuf QUIET)
find_path(ONNX_INCLUDE_DIR onnx/onnx_pb.h)
find_library(ONNX_PROTO_LIBRARY onnx_proto)
if(NOT (Protobuf_FOUND AND ONNX_INCLUDE_DIR AND ONNX_PROTO_LIBRARY))
  message(NOTICE "libonnx-dev or libprotobuf-dev is not installed: vtakit will not read ONNX files")
  return()
endif()

vtakit_library(onnx)
target_link_libraries(vtakit_onnx
  PUBLIC vtakit::network vtakit::ops
  PRIVATE vtakit::support $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          ${ONNX_PROTO_LIBRARY} ${Protobuf_LIBRARY})
target_include_directories(vtakit_onnx SYSTEM PRIVATE ${ONNX_INCLUDE_DIR} ${Protobuf_INCLUDE_DIR})
target_compile_definitions(vtakit_onnx PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
