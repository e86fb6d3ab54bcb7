#include "cli/output_flags.hpp"

#include "vtakit/isa/files.hpp"

namespace vtakit::cli {

void output_file_flag(Arguments& arguments, const std::string& name, const std::string& shown,
                      std::string& file, const std::string& help) {
  arguments.option(name, shown, help, [&file](const std::string& typed) {
    announce_file(typed);
    file = typed;
  });
}

void output_folder_flag(Arguments& arguments, const std::string& name, const std::string& shown,
                        std::string& folder, const std::string& help) {
  arguments.option(name, shown, help, [&folder](const std::string& typed) {
    announce_folder(typed);
    folder = typed;
  });
}

}  // namespace vtakit::cli
