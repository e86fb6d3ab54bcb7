#pragma once

#include <array>
#include <string>

#include "cli/arguments.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit::cli {

/// The arguments that name a program: a case, or the loose raw files that other compilers emit.
class ProgramSource {
 public:
  void declare(Arguments& arguments);
  /// `config` serves for whatever brings none of its own.
  Case load(const Config& config) const;
  /// For titles.
  std::string name() const { return path_.empty() ? instructions_ : path_; }
  /// Empty without --out.
  std::string output_file() const;
  /// Where the output of loaded loose files lies.
  static const Blob& output(const Case& loaded) { return loaded.runs[0].write.front(); }

 private:
  Case load_loose(const Config& config) const;

  std::string path_;
  std::string instructions_;
  std::array<std::string, 5> files_;  // By Memory.
};

}  // namespace vtakit::cli
