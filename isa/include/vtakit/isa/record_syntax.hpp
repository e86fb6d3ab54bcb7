#pragma once

#include <span>

#include "vtakit/isa/requantiser.hpp"

// The names of the fields of the parameter buffer's records, for assembly and for Python.

namespace vtakit::syntax {

struct RecordField {
  enum class Type : uint8_t { Signed, Unsigned, Rounding };

  std::string_view name;
  requantiser::Bits bits;
  size_t record = 0;  ///< Which of the two, in the settings.
  Type type = Type::Signed;

  constexpr int64_t lowest() const {
    return type == Type::Signed ? -(int64_t{1} << (bits.width - 1)) : 0;
  }
  constexpr int64_t highest() const { return lowest() + (int64_t{1} << bits.width) - 1; }

  constexpr int64_t get(std::span<const requantiser::Record> records) const {
    if (type == Type::Signed) return bits.signed_in(records[record]);
    return bits.unsigned_in(records[record]);
  }
  /// `value` must fit.
  constexpr void set(std::span<requantiser::Record> records, int64_t value) const {
    records[record] = (records[record] & ~bits.holding(-1)) | bits.holding(value);
  }
};

/// A channel, or the settings.
struct RecordKind {
  std::string_view name;
  std::span<const RecordField> fields;
  std::span<const requantiser::Record> defaults;  ///< As many records as it takes.
};

inline constexpr auto kChannelFields =
    std::to_array<RecordField>({{"bias", requantiser::kBias},
                                {"multiplier", requantiser::kMultiplier},
                                {"shift", requantiser::kShift, 0, RecordField::Type::Unsigned},
                                {"zero", requantiser::kZero}});
inline constexpr auto kSettingsFields = std::to_array<RecordField>(
    {{"rounding", requantiser::kRounding, 0, RecordField::Type::Rounding},
     {"lowest", requantiser::kLowest},
     {"highest", requantiser::kHighest},
     {"own", requantiser::kOwnFactor, 1},
     {"other", requantiser::kOtherFactor, 1},
     {"offset", requantiser::kOffset},
     {"sum_rounding", requantiser::kSumRounding, 0, RecordField::Type::Rounding},
     {"sum_zero", requantiser::kSumZero},
     {"sum_lowest", requantiser::kSumLowest, 1},
     {"sum_highest", requantiser::kSumHighest, 1}});

inline constexpr std::array kDefaultChannel{requantiser::Channel{}.pack()};
inline constexpr std::array kDefaultSettings = requantiser::Settings{}.pack();

inline constexpr RecordKind kChannelRecord{"channel", kChannelFields, kDefaultChannel};
inline constexpr RecordKind kSettingsRecord{"settings", kSettingsFields, kDefaultSettings};

/// What starts at an index of the parameter buffer: nothing for the table, or halfway through the
/// settings.
constexpr const RecordKind* record_kind_at(const Config& config, uint64_t index) {
  if (index < config.table_index()) return &kChannelRecord;
  return index == config.settings_index() ? &kSettingsRecord : nullptr;
}

}  // namespace vtakit::syntax
