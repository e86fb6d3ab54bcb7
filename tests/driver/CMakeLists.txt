vtakit_test(driver)
target_compile_definitions(test_driver PRIVATE HAS_RTL=$<TARGET_EXISTS:vtakit::hw>)
