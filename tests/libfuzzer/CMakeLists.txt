# docs/assembly.md gives the command. Each file here is one libFuzzer target.
option(VTAKIT_LIBFUZZER "Link the fuzz targets with libFuzzer; tests/libfuzzer/run sets this" OFF)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(VTAKIT_LIBFUZZER)
    add_executable(fuzz_${name} ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${source})  # So that every build keeps them compiling.
  endif()
  target_link_libraries(fuzz_${name} PRIVATE vtakit::runtime)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endforeach()
