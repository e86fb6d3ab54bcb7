include(Executor.cmake)
vtakit_library(executor ONLY ${executor_sources})
target_link_libraries(vtakit_executor PUBLIC vtakit::driver)

vtakit_library(ops WITHOUT ${executor_sources})
target_link_libraries(vtakit_ops PUBLIC vtakit::executor PRIVATE vtakit::sim)

# Eigen is only headers, so the host's serve a cross compiler too.
find_path(EIGEN_INCLUDE_DIR Eigen/Cholesky PATH_SUFFIXES eigen3 REQUIRED)
target_include_directories(vtakit_ops SYSTEM PRIVATE ${EIGEN_INCLUDE_DIR})
