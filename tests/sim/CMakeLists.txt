vtakit_test(sim WITH_CASES)
