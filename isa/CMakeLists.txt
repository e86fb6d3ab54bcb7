vtakit_library(isa)
target_link_libraries(vtakit_isa PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
