add_executable(lstm main.cpp data_files.cpp)
target_link_libraries(lstm PRIVATE vtakit_lstm vtakit_cli)
