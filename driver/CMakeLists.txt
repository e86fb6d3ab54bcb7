vtakit_library(driver)
target_link_libraries(vtakit_driver PUBLIC vtakit::isa)
