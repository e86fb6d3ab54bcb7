// Writes the files that follow from the ISA tables, or checks that the committed ones are current.

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <sstream>
#include <string_view>

#include "generate.hpp"
#include "vtakit/isa/files.hpp"

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 3 ? argv[1] : "";
  if (mode != "write" && mode != "check") {
    fmt::print(stderr, "usage: vtakit-generate write|check SOURCE_FOLDER\n");
    return 2;
  }
  const std::array files{
      std::pair{"hw/rtl/vta_isa_pkg.sv", vtakit::generate::sv_package()},
      std::pair{"docs/encoding.md", vtakit::generate::encoding_page()},
      std::pair{"runtime/capi/include/vta/hw_spec.h", vtakit::generate::hw_spec_header()},
  };
  int status = 0;
  for (const auto& [name, text] : files) {
    const std::string path = fmt::format("{}/{}", argv[2], name);
    std::ostringstream current;
    current << std::ifstream(path).rdbuf();
    if (current.str() == text) continue;
    if (mode == "check") {
      fmt::print(stderr, "{} is stale: run `make generate`\n", name);
      status = 1;
    } else {
      vtakit::write_file(path, text);
    }
  }
  return status;
} catch (const vtakit::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
