include(Network.cmake)

add_executable(lstm main.cpp data_files.cpp)
target_link_libraries(lstm PRIVATE lstm_network vtakit_cli)
