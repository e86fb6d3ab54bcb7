#include "cli/device_flags.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/progress.hpp"

namespace vtakit::cli {
namespace {

void add_flag(Arguments& arguments, const DeviceOption& option) {
  const OptionValue& value = option.value;
  std::string help = option.help;
  if (!value.choices.empty()) help += fmt::format(": {}", fmt::join(value.choices, ", "));
  if (!value.preset.empty()) help += fmt::format(" [{}]", value.preset);
  const bool repeats = value.kind == OptionValue::Kind::List;
  arguments.option(option.flag(), value.placeholder, help, value.parse, repeats);
}

void add_flag_under_heading(Arguments& arguments, const DeviceOption& option) {
  arguments.heading(std::string(name(option.group)));
  add_flag(arguments, option);
}

}  // namespace

void device_flags(Arguments& arguments, DeviceOptions& options) {
  options.progress = show_cycle;
  for (const DeviceOption& option : option_table(options))
    add_flag_under_heading(arguments, option);
}

void device_flags(Arguments& arguments, DeviceOptions& options,
                  std::initializer_list<OptionGroup> groups) {
  for (const DeviceOption& option : option_table(options)) {
    if (std::ranges::count(groups, option.group) != 0) add_flag_under_heading(arguments, option);
  }
}

void device_flag(Arguments& arguments, DeviceOptions& options, std::string_view name) {
  const std::vector<DeviceOption> table = option_table(options);
  const auto found = std::ranges::find(table, name, &DeviceOption::name);
  add_flag(arguments, table.at(size_t(found - table.begin())));
}

}  // namespace vtakit::cli
