vtakit_library(cases)
target_link_libraries(vtakit_cases PUBLIC vtakit::driver vtakit::support)
