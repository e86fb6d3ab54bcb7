vtakit_test(isa)
