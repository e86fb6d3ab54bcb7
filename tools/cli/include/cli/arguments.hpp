#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/support/numbers.hpp"

namespace CLI {
class App;
}

namespace vtakit::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kProgramIsWrong = 1;
inline constexpr int kBadUsage = 2;

/// Declares a command's arguments. A name without dashes is positional. A value that the user does
/// not give stays as it is. This front keeps CLI11, which is slow to compile, in one file.
class Arguments {
 public:
  /// May throw Error.
  using Parser = std::function<void(const std::string&)>;

  explicit Arguments(CLI::App& app) : app_(&app) {}

  /// Puts the options that follow under a heading of the help.
  void heading(const std::string& title);
  void footer(const std::string& text);
  Arguments subcommand(const std::string& name, const std::string& summary);
  /// What to do if this command is chosen; it returns the exit status.
  void action(std::function<int()> run);

  void flag(const std::string& name, bool& value, const std::string& help);
  /// Calls `parse` for the value, or with `many` for each one. `shown` names the value in the help.
  void option(const std::string& name, const std::string& shown, const std::string& help,
              Parser parse, bool many = false);
  void text(const std::string& name, const std::string& shown, std::string& value,
            const std::string& help);
  void texts(const std::string& name, const std::string& shown, std::vector<std::string>& values,
             const std::string& help);
  void require(const std::string& name);

  template <class T>
  void number(const std::string& name, T& value, const std::string& help, uint64_t lowest = 0,
              uint64_t highest = std::numeric_limits<T>::max()) {
    option(
        name, "N", help + " [" + std::to_string(value) + "]",
        [=, &value](const std::string& typed) { value = T(parse_number(typed, lowest, highest)); });
  }
  /// For an enumeration whose values count from 0 in the order of `names`.
  template <class Enum>
  void choice(const std::string& name, Enum& value, std::span<const std::string_view> names,
              const std::string& help) {
    choose(name, {names.begin(), names.end()}, size_t(value), help,
           [&value](size_t i) { value = Enum(i); });
  }
  void choose(const std::string& name, const std::vector<std::string>& names, size_t preset,
              const std::string& help, const std::function<void(size_t)>& set);

 private:
  CLI::App* app_;
};

/// The whole of main(): declares, parses, runs the chosen action, and turns exceptions into a
/// message and an exit status. After --json, a failure also prints its object.
int main(int argc, char** argv, const std::string& summary,
         const std::function<void(Arguments&)>& declare);

}  // namespace vtakit::cli
