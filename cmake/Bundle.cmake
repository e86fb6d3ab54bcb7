# vtakit_bundle_libraries(FOLDER COMPONENT) installs copies of the shared libraries that a wheel or
# an archive cannot expect on another machine, and the licences of all the libraries that it holds.
function(vtakit_bundle_libraries folder component)
  foreach(library fmt::fmt hwy::hwy libcsv)
    if(NOT TARGET ${library})
      continue()
    endif()
    get_target_property(type ${library} TYPE)
    if(type STREQUAL SHARED_LIBRARY)
      # One file under the name that programs ask for, since a wheel cannot hold links.
      install(CODE "file(REAL_PATH \"$<TARGET_FILE:${library}>\" file)
                    cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${folder}\" OUTPUT_VARIABLE folder)
                    file(INSTALL \"\${file}\" DESTINATION \"\${folder}\"
                         RENAME $<TARGET_SONAME_FILE_NAME:${library}>)"
              COMPONENT ${component} EXCLUDE_FROM_ALL)
    endif()
  endforeach()

  set(packages libcli11 libcsv libeigen3 libfmt libhwy libstb libxtensor nlohmann-json3 xtl)
  if(TARGET vtakit::onnx)
    list(APPEND packages libonnx libprotobuf)
    foreach(library ${ONNX_PROTO_LIBRARY} ${Protobuf_LIBRARY_RELEASE})
      file(REAL_PATH ${library} file)
      if(file MATCHES "([^/]+\\.so(\\.[0-9]+)?)[.0-9]*$")  # Programs ask for the major version.
        install(FILES ${file} RENAME ${CMAKE_MATCH_1}
                DESTINATION ${folder} COMPONENT ${component} EXCLUDE_FROM_ALL)
      endif()
    endforeach()
  endif()

  foreach(package ${packages})
    install(FILES /usr/share/doc/${package}-dev/copyright RENAME ${package}.copyright
            DESTINATION ${folder} COMPONENT ${component} EXCLUDE_FROM_ALL OPTIONAL)
  endforeach()
  # Those files refer to these for the full texts.
  foreach(licence Apache-2.0 LGPL-2.1 MPL-2.0)
    install(FILES /usr/share/common-licenses/${licence}
            DESTINATION ${folder} COMPONENT ${component} EXCLUDE_FROM_ALL OPTIONAL)
  endforeach()
endfunction()
