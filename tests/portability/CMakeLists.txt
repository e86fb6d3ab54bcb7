vtakit_test(portability WITH_CASES)
