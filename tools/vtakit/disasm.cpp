#include <iostream>

#include "cli/device_flags.hpp"
#include "cli/output_flags.hpp"
#include "command.hpp"
#include "program_source.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit::cli {
namespace {

class Disasm {
 public:
  void declare(Arguments& arguments) {
    output_file_flag(arguments, "-o,--output", "FILE.vta", file_, "In place of standard output");
    arguments.flag("--no-values", no_values_, "Zeros for tensors, and no expected results");
    device_flag(arguments, device_, "config");
    source_.declare(arguments);
  }

  int run() {
    const Case program = source_.load_even_if_faulty(device_);
    const auto write = [&](std::ostream& out) { write_assembly(out, program, !no_values_); };
    file_.empty() ? write(std::cout) : write_file(file_, write);
    return kSuccess;
  }

 private:
  ProgramSource source_;
  DeviceOptions device_;
  std::string file_;
  bool no_values_ = false;
};

const Register kDisasm("disasm", "Turn a case into assembly", bind<Disasm>);

}  // namespace
}  // namespace vtakit::cli
