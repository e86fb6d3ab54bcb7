add_executable(vtakit-cosim main.cpp)
target_link_libraries(vtakit-cosim PRIVATE vtakit_cli)
