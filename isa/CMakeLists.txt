vtakit_library(isa)
target_link_libraries(vtakit_isa PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# The checker's speed rests on these loops being vectorised.
set_source_files_properties(src/trail.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
