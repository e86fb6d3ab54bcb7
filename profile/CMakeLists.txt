vtakit_library(profile)
target_link_libraries(vtakit_profile PUBLIC vtakit::driver PRIVATE vtakit::support)
include(report/Embed.cmake)
