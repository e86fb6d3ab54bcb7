file(GLOB linux_sources CONFIGURE_DEPENDS linux/*.cpp)
vtakit_library(driver ${linux_sources})
target_link_libraries(vtakit_driver PUBLIC vtakit::isa PRIVATE ${CMAKE_DL_LIBS})
