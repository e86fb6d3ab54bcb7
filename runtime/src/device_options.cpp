#include "vtakit/runtime/device_options.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

#include "vtakit/cases/config_file.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/numbers.hpp"

namespace vtakit {
namespace {

using Kind = OptionValue::Kind;
using Typed = const std::string&;

template <class T>
OptionValue number(T& field, uint64_t lowest = 0) {
  return {.kind = Kind::Number,
          .placeholder = "N",
          .preset = std::to_string(field),
          .parse = [&field, lowest](Typed typed) {
            field = T(parse_number(typed, lowest, std::numeric_limits<T>::max()));
          }};
}

template <class T>
OptionValue optional_number(std::optional<T>& field, const char* placeholder) {
  return {.kind = Kind::Number, .placeholder = placeholder, .parse = [&field](Typed typed) {
            field = T(parse_number(typed, 0, std::numeric_limits<T>::max()));
          }};
}

// `set` gets the position of the name that was typed.
OptionValue one_of(Kind kind, const std::vector<std::string>& names, std::string preset,
                   const std::function<void(size_t)>& set) {
  return {.kind = kind,
          .placeholder = "NAME",
          .choices = names,
          .preset = std::move(preset),
          .parse = [names, set](Typed typed) { set(parse_choice(typed, names)); }};
}

template <class Enum, size_t N>
OptionValue enumeration(Enum& field, const std::array<std::string_view, N>& names) {
  return one_of(Kind::Choice, {names.begin(), names.end()}, std::string(names[size_t(field)]),
                [&field](size_t i) { field = Enum(i); });
}

OptionValue yes_or_no(bool& field, const char* yes, const char* no) {
  return one_of(Kind::Switch, std::vector<std::string>{yes, no}, field ? yes : no,
                [&field](size_t i) { field = i == 0; });
}

OptionValue backend(std::string& field) {
  return one_of(Kind::Choice, backend_names(), field,
                [&field](size_t i) { field = backend_names()[i]; });
}

OptionValue allowed_faults(std::vector<FaultKind>& field) {
  const std::vector names{std::string(name(FaultKind::Race)),
                          std::string(name(FaultKind::Uninitialised))};
  const auto parse = [&field, names](std::string kinds) {
    for (char& letter : kinds) letter = letter == ',' ? ' ' : char(std::tolower(uint8_t(letter)));
    std::istringstream list(kinds);
    for (std::string kind; list >> kind;) {
      const bool is_race = kind != "uninitialized" && parse_choice(kind, names) == 0;
      field.push_back(is_race ? FaultKind::Race : FaultKind::Uninitialised);
    }
  };
  return {.kind = Kind::List, .placeholder = "KIND", .choices = names, .parse = parse};
}

OptionValue config_file(DeviceOptions& options) {
  return {.kind = Kind::Path, .placeholder = "FILE", .parse = [&options](Typed typed) {
            const ConfigFile file = read_config_file(typed);
            options.design.config = file.config;
            options.config_version = file.version;
          }};
}

OptionValue output_file(std::string& field, const char* placeholder) {
  return {.kind = Kind::Path, .placeholder = placeholder, .parse = [&field](Typed typed) {
            announce_file(typed);
            field = typed;
          }};
}

OptionValue folder(std::string& field) {
  return {
      .kind = Kind::Path, .placeholder = "DIR", .preset = field, .parse = [&field](Typed typed) {
        field = typed;
      }};
}

}  // namespace

std::vector<DeviceOption> option_table(DeviceOptions& options) {
  using Group = OptionGroup;
  Design& design = options.design;
  SimulationOptions& simulation = options.simulation;
  BoardOptions& board = options.board;
  return {
      {Group::Device, "backend", "Where to run", backend(options.backend)},
      {Group::Device, "max-cycles", "The budget of one wait", number(options.cycle_budget, 1)},
      {Group::Device, "caches", "The simulated host's caches",
       yes_or_no(simulation.coherent, "coherent", "non-coherent"), "coherent"},
      {Group::Device, "values", "How the model computes (none: timing only)",
       enumeration(simulation.values, kValuesNames)},
      {Group::Device, "board-check", "Check each launch on upstream's bitstream",
       yes_or_no(options.check_launches, "on", "off")},

      {Group::Rtl, "stalls", "Stall the RTL's AXI channels at random",
       optional_number(simulation.stall_seed, "SEED")},
      {Group::Rtl, "power-up", "Start the RTL's registers and memories at random",
       optional_number(simulation.power_up_seed, "SEED")},
      {Group::Rtl, "wave", "Write the RTL's waveform",
       output_file(simulation.wave_file, "FILE.fst")},

      {Group::Design, "core", "The core", enumeration(design.core, kCoreNames)},
      {Group::Design, "config", "A vta_config.json. A case brings its own", config_file(options)},
      {Group::Design, "bus-width", "Bits of each memory port, 64 or 128", number(design.bus_bits),
       "bus_bits"},
      {Group::Design, "memory-latency", "Cycles to a burst's first beat",
       number(design.memory_latency)},
      {Group::Design, "clock", "MHz, for times and rates", number(design.clock_mhz), "clock_mhz"},

      {Group::Checks, "allow", "Faults to make warnings of", allowed_faults(simulation.allowed)},
      {Group::Checks, "target", "The hardware to be right on",
       enumeration(simulation.target, kTargetNames)},

      {Group::Board, "board-address", "Of the registers [0x43C00000 or 0xA0000000]",
       optional_number(board.address, "ADDRESS")},
      {Group::Board, "board-memory", "The source of DMA memory",
       enumeration(board.allocator, kAllocatorNames)},
      {Group::Board, "board-root", "The folder that holds dev, sys and lib", folder(board.root)},
  };
}

std::string DeviceOption::variable() const {
  std::string text = name;
  for (char& letter : text) letter = letter == '-' ? '_' : char(std::toupper(uint8_t(letter)));
  return "VTAKIT_" + text;
}

std::string DeviceOption::keyword() const {
  std::string text = python_name.empty() ? name : python_name;
  std::ranges::replace(text, '-', '_');
  return text;
}

}  // namespace vtakit
