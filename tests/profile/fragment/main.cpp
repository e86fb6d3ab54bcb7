// Prints the embeddable report of each file of assembly.

#include <iostream>

#include "vtakit/runtime/assembly.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/profile.hpp"
#include "vtakit/runtime/replay.hpp"

int main(int argc, char** argv) {
  for (const char* file : std::span(argv + 1, size_t(argc - 1))) {
    vtakit::Device device = vtakit::open_device();
    vtakit::Recorder recorder(device);
    vtakit::replay(vtakit::read_assembly(file).program, device);
    vtakit::write_report_fragment(std::cout, recorder.take(), file);
  }
}
