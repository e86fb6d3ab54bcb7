add_subdirectory(generate)
add_subdirectory(cli)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(cosim)
endif()
add_subdirectory(fuzz)
add_subdirectory(lstm)

# Each subcommand is one file, which registers itself.
file(GLOB commands CONFIGURE_DEPENDS vtakit/*.cpp)
add_executable(vtakit ${commands})
target_link_libraries(vtakit PRIVATE vtakit_cli vtakit_lstm vtakit::ops vtakit::fuzz
                      Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS vtakit)
