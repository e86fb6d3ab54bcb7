if(TARGET systemc-lstm)
  vtakit_test(systemc WITH_CASES)
  add_dependencies(test_systemc systemc-lstm)

  # SystemC owns main() and elaborates once, so these checks are a program of their own.
  add_subdirectory(module)
endif()
