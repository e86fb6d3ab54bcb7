vtakit_library(sim)
target_link_libraries(vtakit_sim PUBLIC vtakit::driver PRIVATE hwy::hwy)
# Highway compiles the kernels once for each instruction set by including their file again.
target_include_directories(vtakit_sim PRIVATE src)
