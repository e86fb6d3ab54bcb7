# What the vtakit command and the Python package share for networks.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(vtakit_models STATIC ${sources})
target_include_directories(vtakit_models PUBLIC include)
target_link_libraries(vtakit_models PUBLIC vtakit::network vtakit::ops vtakit::profile
                      PRIVATE vtakit::sim fmt::fmt)
if(TARGET vtakit::onnx)
  target_link_libraries(vtakit_models PRIVATE vtakit::onnx)
  target_compile_definitions(vtakit_models PRIVATE VTAKIT_HAS_ONNX)
endif()
