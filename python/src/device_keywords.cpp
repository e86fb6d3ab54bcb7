#include "device_keywords.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "vtakit/runtime/device_options.hpp"

namespace vtakit::python {
namespace {

using Kind = OptionValue::Kind;

// What a user would have typed after the flag.
std::string as_typed(const OptionValue& value, nb::handle given) {
  if (value.kind == Kind::Path) {
    return nb::bytes(nb::module_::import_("os").attr("fsencode")(given)).c_str();
  }
  if (nb::isinstance<nb::str>(given)) return nb::cast<std::string>(given);
  if (value.kind == Kind::Switch) return value.choices[nb::bool_(given) ? 0 : 1];
  if (value.kind == Kind::List) return nb::cast<std::string>(nb::str(",").attr("join")(given));
  return nb::str(given).c_str();
}

std::string python_type(const OptionValue& value) {
  std::string literal = fmt::format("typing.Literal['{}']", fmt::join(value.choices, "', '"));
  switch (value.kind) {
    case Kind::Number: return "int";
    case Kind::Switch: return "bool";
    case Kind::Path: return "str | os.PathLike";
    case Kind::List: return fmt::format("collections.abc.Sequence[{}]", literal);
    case Kind::Choice: break;
  }
  return literal;
}

}  // namespace

DeviceOptions parse_keywords(const Design& design, const nb::kwargs& keywords) {
  DeviceOptions options{.design = design};
  const std::vector<DeviceOption> table = option_table(options);
  for (const auto& [key, given] : keywords) {
    const auto keyword = nb::cast<std::string>(key);
    const auto option = std::ranges::find(table, keyword, &DeviceOption::keyword);
    if (option == table.end()) {
      throw nb::type_error(fmt::format("Device() has no keyword '{}'", keyword).c_str());
    }
    try {
      if (!given.is_none()) option->value.parse(as_typed(option->value, given));
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", keyword, error.what()));
    }
  }
  return options;
}

std::string keyword_parameters() {
  DeviceOptions presets;
  std::string text;
  for (const DeviceOption& option : option_table(presets)) {
    if (option.name == "backend") continue;
    text += fmt::format(", {}: {} | None = None", option.keyword(), python_type(option.value));
  }
  return text;
}

}  // namespace vtakit::python
