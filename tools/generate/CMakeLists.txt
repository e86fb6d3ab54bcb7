# Writes the files that follow from the ISA tables: `cmake --build build --target generate`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(vtakit-generate ${sources})
target_link_libraries(vtakit-generate PRIVATE vtakit::driver fmt::fmt)
add_custom_target(generate COMMAND vtakit-generate write ${PROJECT_SOURCE_DIR})
