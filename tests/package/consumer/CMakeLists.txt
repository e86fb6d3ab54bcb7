cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(vtakit 0.1 REQUIRED)
add_executable(consumer main.cpp released_names.cpp)
target_link_libraries(consumer PRIVATE vtakit::runtime vtakit::ops)
