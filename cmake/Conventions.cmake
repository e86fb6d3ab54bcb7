# Compiler settings and the shape that every vtakit library shares.
include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Only a new build folder looks for it: taking it up later would compile everything again.
if(NOT DEFINED CACHE{VTAKIT_CCACHE})
  find_program(VTAKIT_CCACHE ccache)
endif()
if(VTAKIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${VTAKIT_CCACHE})
endif()

# Our files are small, and most of the time to compile one goes into its headers. Compiling eight
# as one unit halves a build. So names in anonymous namespaces must be unique within a library.
option(CMAKE_UNITY_BUILD "Compile several files as one unit" ON)

# A board may have two cores and only 512 MB.
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR compilers "1 + ${megabytes} / 1024")
set_property(GLOBAL APPEND PROPERTY JOB_POOLS compilers=${compilers})
set(CMAKE_JOB_POOL_COMPILE compilers)

# Designated initialisers leave out members on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_compile_options(-fno-semantic-interposition)
# On a 32-bit board, the FPGA's registers lie beyond a signed 32-bit offset into /dev/mem.
add_compile_definitions(_FILE_OFFSET_BITS=64)

# vtakit_library(NAME [sources...]) makes vtakit::NAME from src/ and include/ in this folder. With
# ONLY or WITHOUT and some files of src/, a folder makes two libraries.
function(vtakit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ONLY;WITHOUT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  list(REMOVE_ITEM sources ${arg_WITHOUT})
  if(arg_ONLY)
    set(sources ${arg_ONLY})
  endif()
  add_library(vtakit_${name} STATIC ${sources} ${arg_UNPARSED_ARGUMENTS})
  add_library(vtakit::${name} ALIAS vtakit_${name})
  set_target_properties(vtakit_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(vtakit_${name} PUBLIC cxx_std_20)
  target_include_directories(vtakit_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(vtakit_${name} PRIVATE src)
  target_link_libraries(vtakit_${name} PRIVATE fmt::fmt)
  install(TARGETS vtakit_${name} EXPORT vtakit)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()
