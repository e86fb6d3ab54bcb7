# What the vtakit command and the examples share: flags, exit statuses and output.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(vtakit_cli STATIC ${sources})
target_include_directories(vtakit_cli PUBLIC include)
target_link_libraries(vtakit_cli PUBLIC vtakit::runtime vtakit::support fmt::fmt
                      PRIVATE CLI11::CLI11 Threads::Threads)
# Parsing flags needs no speed, and the parser takes long to optimise.
set_source_files_properties(src/arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS VTAKIT_VERSION="${PROJECT_VERSION}")
