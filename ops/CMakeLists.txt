vtakit_library(ops)
target_link_libraries(vtakit_ops PUBLIC vtakit::driver PRIVATE vtakit::sim)
# The files are small, and their headers take most of the time to compile them.
set_target_properties(vtakit_ops PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 13)
