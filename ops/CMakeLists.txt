vtakit_library(ops)
target_link_libraries(vtakit_ops PUBLIC vtakit::driver PRIVATE vtakit::sim)
