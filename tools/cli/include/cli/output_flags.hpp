#pragma once

#include <string>

#include "cli/arguments.hpp"

// Options that name an output. One that cannot be written, or that would harm another of the
// command's files, is refused before the work.

namespace vtakit::cli {

void output_file_flag(Arguments& arguments, const std::string& name, const std::string& shown,
                      std::string& file, const std::string& help);
/// The folder must be new or empty.
void output_folder_flag(Arguments& arguments, const std::string& name, const std::string& shown,
                        std::string& folder, const std::string& help);

}  // namespace vtakit::cli
