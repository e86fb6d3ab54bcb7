cmake_minimum_required(VERSION 3.25)
project(lstm_firmware LANGUAGES CXX ASM)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_subdirectory(${root}/driver/baremetal driver)
add_subdirectory(${root}/tools/lstm lstm)
add_subdirectory(${root}/network/baremetal network EXCLUDE_FROM_ALL)

# Each program is an ELF of its own, with the same start-up.
function(add_firmware name library)
  add_executable(${name} ${ARGN} start.S system.cpp emulation.cpp)
  target_include_directories(${name} PRIVATE ${root}/tools/cosim)
  target_link_libraries(${name} PRIVATE ${library})
  target_link_options(${name} PRIVATE -nostartfiles --specs=nosys.specs -Wl,--gc-sections
                      -T${PROJECT_SOURCE_DIR}/zynq.ld)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/zynq.ld)
endfunction()

add_firmware(lstm.elf vtakit_lstm main.cpp)

set(NETWORK_FILE ${PROJECT_BINARY_DIR}/digits.vtanet CACHE FILEPATH "From vtakit compile")
set(SAMPLES_FILE ${root}/examples/digits/samples.npy CACHE FILEPATH "Its input")
add_firmware(network.elf vtakit::network EXCLUDE_FROM_ALL network.cpp network_files.S)
set_source_files_properties(network_files.S PROPERTIES
  COMPILE_DEFINITIONS "NETWORK_FILE=\"${NETWORK_FILE}\";SAMPLES_FILE=\"${SAMPLES_FILE}\""
  OBJECT_DEPENDS "${NETWORK_FILE};${SAMPLES_FILE}")
