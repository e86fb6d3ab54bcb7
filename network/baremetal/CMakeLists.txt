# vtakit::network for a project with no operating system. Add driver/baremetal first.
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)

# The host's nlohmann/json serves, apart from the host's other headers.
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp PATHS /usr/include /usr/local/include REQUIRED
          NO_CMAKE_FIND_ROOT_PATH)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
file(CREATE_LINK ${JSON_INCLUDE_DIR}/nlohmann ${CMAKE_CURRENT_BINARY_DIR}/include/nlohmann SYMBOLIC)

include(${root}/ops/Executor.cmake)
file(GLOB network CONFIGURE_DEPENDS ${root}/network/src/*.cpp)
list(FILTER network EXCLUDE REGEX "/(file|writer)\\.cpp$")

add_library(vtakit_network STATIC ${executor_sources} ${network} ${root}/support/src/json_input.cpp)
add_library(vtakit::network ALIAS vtakit_network)
target_include_directories(vtakit_network PUBLIC ${root}/ops/include ${root}/network/include
                           PRIVATE ${root}/ops/src)
target_include_directories(vtakit_network SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(vtakit_network PUBLIC vtakit::driver PRIVATE fmt::fmt)
set_target_properties(vtakit_network PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
