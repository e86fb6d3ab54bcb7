cmake_minimum_required(VERSION 3.25)
project(lstm_firmware LANGUAGES CXX ASM)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_subdirectory(${root}/driver/baremetal driver)
add_subdirectory(${root}/tools/lstm lstm)

add_executable(lstm.elf start.S system.cpp emulation.cpp main.cpp)
target_include_directories(lstm.elf PRIVATE ${root}/tools/cosim)
target_link_libraries(lstm.elf PRIVATE vtakit_lstm)
target_link_options(lstm.elf PRIVATE -nostartfiles --specs=nosys.specs -Wl,--gc-sections
                    -T${PROJECT_SOURCE_DIR}/zynq.ld)
set_target_properties(lstm.elf PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/zynq.ld)
