#pragma once

#include <functional>
#include <string>
#include <vector>

#include "vtakit/runtime/backends.hpp"

// DeviceOptions as users type them. The commands' flags, libvta's variables and the keywords of
// Python's Device all come from the one table behind option_table().

namespace vtakit {

/// A heading of a command's help. A command that opens no whole device takes only some.
enum class OptionGroup : uint8_t { Device, Rtl, Design, Checks, Board };
inline constexpr std::array<std::string_view, 5> kOptionGroupNames{"Device", "RTL", "Design",
                                                                   "Checks", "Board"};
constexpr std::string_view name(OptionGroup group) { return kOptionGroupNames.at(size_t(group)); }

/// What an option takes, and where that goes.
struct OptionValue {
  enum class Kind : uint8_t {
    Number,
    Choice,
    Switch,  ///< A choice of two, of which the first stands for true.
    List,    ///< Any of the choices, with commas or blanks. Each use adds to the last.
    Path,
  };

  Kind kind;
  std::string placeholder;  ///< For the help: N, FILE.
  std::vector<std::string> choices;
  std::string preset;                             ///< Empty if there is none to show.
  std::function<void(const std::string&)> parse;  ///< Throws Error.
};

struct DeviceOption {
  OptionGroup group;
  std::string name;  ///< "max-cycles" gives --max-cycles, VTAKIT_MAX_CYCLES and max_cycles=.
  std::string help;
  OptionValue value;
  std::string python_name;  ///< Only where Python has another word.

  std::string flag() const { return "--" + name; }
  std::string variable() const;
  std::string keyword() const;
};

/// Every option, bound to `options`: their present values are the presets, and parsing sets them.
std::vector<DeviceOption> option_table(DeviceOptions& options);

}  // namespace vtakit
