vtakit_test(driver)
