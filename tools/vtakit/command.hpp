#pragma once

#include <map>
#include <memory>
#include <string>

#include "cli/arguments.hpp"

namespace vtakit::cli {

struct Subcommand {
  std::string summary;
  void (*declare)(Arguments&);
};

inline std::map<std::string, Subcommand>& subcommands() {
  static std::map<std::string, Subcommand> all;
  return all;
}

/// Gives `arguments` a new Command, which has `void declare(Arguments&)` and `int run()`.
template <class Command>
void bind(Arguments& arguments) {
  auto command = std::make_shared<Command>();
  command->declare(arguments);
  arguments.action([command] { return command->run(); });
}

/// A constant of this type adds a subcommand to vtakit.
struct Register {
  Register(const char* name, const char* summary, void (*declare)(Arguments&)) {
    subcommands()[name] = {summary, declare};
  }
};

}  // namespace vtakit::cli
