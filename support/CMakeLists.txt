vtakit_library(support)

# libcsv is under the LGPL, so it stays a shared library that users can replace.
find_library(CSV_SHARED_LIBRARY libcsv.so REQUIRED)
add_library(libcsv SHARED IMPORTED GLOBAL)
set_target_properties(libcsv PROPERTIES
  IMPORTED_LOCATION ${CSV_SHARED_LIBRARY} IMPORTED_SONAME libcsv.so.3)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
# xtensor is only headers, so the host's serve a cross compiler too.
find_path(XTENSOR_INCLUDE_DIR NAMES xtensor/xnpy.hpp xtensor/io/xnpy.hpp REQUIRED)

target_include_directories(vtakit_support SYSTEM PRIVATE ${CSV_INCLUDE_DIR} ${XTENSOR_INCLUDE_DIR})
target_link_libraries(vtakit_support PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  $<BUILD_INTERFACE:libcsv> $<INSTALL_INTERFACE:csv>)
# A header needs no speed, and xtensor's regular expressions take long to optimise.
set_source_files_properties(src/npy_header.cpp PROPERTIES COMPILE_OPTIONS -O0)
