# vtakit::driver for a Cortex-A9 with no operating system: the builder, Device and BareMetal. Add
# this folder, in place of the top one, to a project that compiles with arm-none-eabi.
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)

# The host's fmt serves as headers, apart from the host's other headers.
find_path(FMT_INCLUDE_DIR fmt/core.h PATHS /usr/include /usr/local/include REQUIRED
          NO_CMAKE_FIND_ROOT_PATH)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
file(CREATE_LINK ${FMT_INCLUDE_DIR}/fmt ${CMAKE_CURRENT_BINARY_DIR}/include/fmt SYMBOLIC)
add_library(fmt::fmt INTERFACE IMPORTED GLOBAL)
target_include_directories(fmt::fmt INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY "FMT_STATIC_THOUSANDS_SEPARATOR=','")

file(GLOB isa CONFIGURE_DEPENDS ${root}/isa/src/*.cpp)
set(driver arena buffer device upstream_probe)
list(TRANSFORM driver REPLACE .+ ${root}/driver/src/\\0.cpp)

add_library(vtakit_driver STATIC ${isa} ${driver} bare_metal.cpp zynq_7000_caches.cpp)
add_library(vtakit::driver ALIAS vtakit_driver)
target_compile_features(vtakit_driver PUBLIC cxx_std_20)
target_include_directories(vtakit_driver PUBLIC
  ${root}/support/include ${root}/isa/include ${root}/driver/include)
target_link_libraries(vtakit_driver PRIVATE fmt::fmt)
# As one unit, fmt is compiled once.
set_target_properties(vtakit_driver PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
