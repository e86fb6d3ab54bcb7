vtakit_library(profile)
target_link_libraries(vtakit_profile PUBLIC vtakit::harness
                      PRIVATE vtakit::support $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
include(report/Embed.cmake)
