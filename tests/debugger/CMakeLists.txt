vtakit_test(debugger)
add_dependencies(test_debugger vtakit)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME debugger.terminal
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_terminal.py $<TARGET_FILE:vtakit>)
