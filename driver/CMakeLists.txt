file(GLOB linux_sources CONFIGURE_DEPENDS linux/*.cpp)
set_source_files_properties(${linux_sources} PROPERTIES COMPILE_DEFINITIONS _FILE_OFFSET_BITS=64)

vtakit_library(driver ${linux_sources})
target_link_libraries(vtakit_driver PUBLIC vtakit::isa PRIVATE ${CMAKE_DL_LIBS})
