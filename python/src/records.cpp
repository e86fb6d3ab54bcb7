// Records for the parameter buffer, packed from their fields.

#include <fmt/ranges.h>

#include "bindings.hpp"
#include "convert.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/isa/record_syntax.hpp"

namespace vtakit::python {
namespace {

int64_t value_for(const syntax::RecordField& field, nb::handle given) {
  if (field.type == syntax::RecordField::Type::Rounding) {
    const auto found = std::ranges::find(kRoundingNames, nb::str(given).c_str());
    if (found != kRoundingNames.end()) return found - kRoundingNames.begin();
    throw Error(fmt::format("{} is {}, and not one of {}", field.name, nb::repr(given).c_str(),
                            fmt::join(kRoundingNames, ", ")));
  }
  int64_t value = 0;
  if (PyIndex_Check(given.ptr()) == 0 || !nb::try_cast(given, value) || value < field.lowest() ||
      value > field.highest()) {
    throw Error(fmt::format("{} is {}, but its field holds the integers from {} to {}", field.name,
                            nb::repr(given).c_str(), field.lowest(), field.highest()));
  }
  return value;
}

nb::bytes pack_record(const syntax::RecordKind& kind, const nb::dict& fields) {
  std::vector<requantiser::Record> records(kind.defaults.size());
  for (const syntax::RecordField& field : kind.fields) {
    field.set(records, value_for(field, fields[field.name.data()]));
  }
  return nb::bytes(records.data(), std::span(records).size_bytes());
}

}  // namespace

void bind_records(nb::module_& m) {
  m.def(
      "pack_channel",
      [](const nb::dict& fields) { return pack_record(syntax::kChannelRecord, fields); },
      "fields"_a);
  m.def(
      "pack_settings",
      [](const nb::dict& fields) { return pack_record(syntax::kSettingsRecord, fields); },
      "fields"_a);
}

}  // namespace vtakit::python
