# The firmware is a project of its own, since it needs another compiler. `baremetal` builds it and
# boots it on QEMU, with the model as its FPGA.
include(ExternalProject)
ExternalProject_Add(firmware
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/firmware
  BINARY_DIR ${PROJECT_BINARY_DIR}/firmware
  CMAKE_ARGS --toolchain ${PROJECT_SOURCE_DIR}/cmake/toolchains/cortex-a9.cmake
             -DCMAKE_BUILD_TYPE=MinSizeRel
             -DCMAKE_COMPILE_WARNING_AS_ERROR=${CMAKE_COMPILE_WARNING_AS_ERROR}
  BUILD_ALWAYS ON INSTALL_COMMAND "" EXCLUDE_FROM_ALL ON)

# Never built: it tells editors and clang-tidy how to read the firmware's sources.
file(GLOB sources firmware/*.cpp ${PROJECT_SOURCE_DIR}/driver/baremetal/*.cpp)
add_library(firmware_sources OBJECT EXCLUDE_FROM_ALL ${sources})
set_target_properties(firmware_sources PROPERTIES UNITY_BUILD OFF)  # Two files have a main().
target_include_directories(firmware_sources PRIVATE ${PROJECT_SOURCE_DIR}/tools/cosim)
target_link_libraries(firmware_sources PRIVATE vtakit_lstm vtakit::network)

add_custom_target(baremetal
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/boot.sh $<TARGET_FILE:vtakit-cosim>
          ${PROJECT_BINARY_DIR}/firmware/lstm.elf
  DEPENDS firmware USES_TERMINAL)

# The same for a compiled network. Only this target needs ONNX, to compile it.
set(firmware ${PROJECT_BINARY_DIR}/firmware)
add_custom_target(baremetal-network
  COMMAND vtakit compile ${PROJECT_SOURCE_DIR}/examples/digits/digits.onnx -o ${firmware}/digits.vtanet
  COMMAND ${CMAKE_COMMAND} --build ${firmware} --target network.elf
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/boot.sh $<TARGET_FILE:vtakit-cosim> ${firmware}/network.elf
  DEPENDS firmware USES_TERMINAL)
