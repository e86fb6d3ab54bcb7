#include "cli/device_flags.hpp"
#include "cli/output_flags.hpp"
#include "command.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit::cli {
namespace {

class Asm {
 public:
  void declare(Arguments& arguments) {
    arguments.text("FILE", "", file_, "Assembly");
    arguments.require("FILE");
    output_folder_flag(arguments, "-o,--output", "FOLDER", folder_,
                       "The new case, with a raw file for each block");
    arguments.require("--output");
    device_flag(arguments, device_, "config");
  }

  int run() const {
    write_case(read_assembly(file_, device_.design.config).program, folder_);
    return kSuccess;
  }

 private:
  std::string file_;
  std::string folder_;
  DeviceOptions device_;
};

const Register kAsm("asm", "Turn assembly into a case", bind<Asm>);

}  // namespace
}  // namespace vtakit::cli
