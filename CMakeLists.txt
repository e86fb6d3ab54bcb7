cmake_minimum_required(VERSION 3.25)
project(vtakit VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Model, RTL core, driver and tools for the VTA tensor accelerator")

option(VTAKIT_RTL "Build the Verilated core, where Verilator is installed" ON)
option(VTAKIT_SYSTEMC "Build the TLM-2.0 module, where SystemC is installed" ON)
option(VTAKIT_EXAMPLES "Build the examples" ON)
option(VTAKIT_TESTS "Build the tests" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Conventions)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
if(VTAKIT_RTL)
  find_package(verilator 5.006 QUIET)
endif()

add_subdirectory(isa)
add_subdirectory(driver)
if(verilator_FOUND AND EXISTS ${PROJECT_SOURCE_DIR}/hw/CMakeLists.txt)
  add_subdirectory(hw)
endif()
add_subdirectory(tools)
