add_library(slow_checker STATIC slow/slow_checker.cpp)  # Apart, so that it is optimised.
target_link_libraries(slow_checker PUBLIC vtakit::runtime)

vtakit_test(checker WITH_CASES LIBRARIES slow_checker vtakit::fuzz)
