vtakit_test(sim)
