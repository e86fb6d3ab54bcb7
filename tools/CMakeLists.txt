add_subdirectory(generate)
add_subdirectory(cli)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(cosim)
endif()
add_subdirectory(fuzz)
add_subdirectory(lstm)
add_subdirectory(models)

# Each subcommand is one file, which registers itself.
file(GLOB commands CONFIGURE_DEPENDS vtakit/*.cpp)
add_executable(vtakit ${commands})
target_link_libraries(vtakit PRIVATE vtakit_cli vtakit_lstm vtakit_models vtakit::ops vtakit::fuzz
                      Threads::Threads ${CMAKE_DL_LIBS})

# stb_image is one header, so the host's serves a cross compiler too.
find_path(STB_INCLUDE_DIR stb_image.h PATHS /usr/include PATH_SUFFIXES stb NO_CMAKE_FIND_ROOT_PATH)
if(STB_INCLUDE_DIR)
  target_include_directories(vtakit SYSTEM PRIVATE ${STB_INCLUDE_DIR})
  set_source_files_properties(vtakit/picture_decoding.cpp PROPERTIES
    COMPILE_DEFINITIONS VTAKIT_HAS_STB)
else()
  message(NOTICE "stb_image is not installed: vtakit infer will take .npy files, and no images")
endif()
install(TARGETS vtakit)
