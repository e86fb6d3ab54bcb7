# libvta.so: upstream's C interface.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(vta SHARED ${sources})
add_library(vtakit::vta ALIAS vta)
target_include_directories(vta PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(vta PRIVATE vtakit::runtime vtakit::support fmt::fmt)
target_link_options(vta PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS vta EXPORT vtakit)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES tvm/tvm_profiler.cpp DESTINATION ${CMAKE_INSTALL_DATADIR}/vtakit)

# One pkg-config file for the build folder, and one that holds wherever the installation is moved.
set(libdir "\${pcfiledir}/..")
set(includedir ${CMAKE_CURRENT_SOURCE_DIR}/include)
set(tvmdir ${CMAKE_CURRENT_SOURCE_DIR}/tvm)
configure_file(vta.pc.in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/vta.pc @ONLY)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE includedir)
set(includedir ${libdir}/${includedir})
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_DATADIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE datadir)
set(tvmdir ${libdir}/${datadir}/vtakit)
configure_file(vta.pc.in vta.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vta.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
