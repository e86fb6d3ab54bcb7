vtakit_library(harness)
target_link_libraries(vtakit_harness PUBLIC vtakit::driver)
