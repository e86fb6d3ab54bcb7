# Puts the report's page, style and script into the library, as strings.
foreach(asset page.html style.css timeline.js)
  cmake_path(GET asset STEM stem)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${asset} ${stem})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${asset})
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/report_assets.hpp.in report/report_assets.hpp @ONLY)
target_include_directories(vtakit_profile PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/report)
