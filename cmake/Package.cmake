# What `cmake --install` adds, so that another project can call find_package(vtakit).
include(CMakePackageConfigHelpers)

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/vtakit)
install(EXPORT vtakit NAMESPACE vtakit:: FILE vtakitTargets.cmake DESTINATION ${destination})
configure_package_config_file(cmake/vtakitConfig.cmake.in vtakitConfig.cmake
                              INSTALL_DESTINATION ${destination})
write_basic_package_version_file(vtakitConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/vtakitConfig.cmake
              ${PROJECT_BINARY_DIR}/vtakitConfigVersion.cmake
        DESTINATION ${destination})

# `cmake --install --component bundle` adds what the archive for a board has besides.
vtakit_bundle_libraries(lib/vtakit bundle)
if(VTAKIT_EXAMPLES)
  install(TARGETS lstm gemm COMPONENT bundle EXCLUDE_FROM_ALL)
  install(FILES examples/python/pynq.ipynb LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}
          COMPONENT bundle EXCLUDE_FROM_ALL)
endif()
