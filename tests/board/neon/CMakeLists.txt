# For the aarch64 preset, where it costs far less to build than the tests of the model.
add_executable(neon_kernels EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(neon_kernels PRIVATE vtakit::sim fmt::fmt)
