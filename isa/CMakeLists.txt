vtakit_library(isa)
# For error.hpp alone, so that bare metal needs none of support's code.
target_link_libraries(vtakit_isa PUBLIC vtakit::support)
# The checker's speed rests on these loops being vectorised.
set_source_files_properties(src/trail.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
