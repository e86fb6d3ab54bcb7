add_executable(gemm main.cpp)
target_link_libraries(gemm PRIVATE vtakit::ops vtakit_cli)
