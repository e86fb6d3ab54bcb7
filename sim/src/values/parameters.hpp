#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "vtakit/isa/requantiser.hpp"
#include "vtakit/sim/datapath.hpp"

namespace vtakit::sim {

/// The parameter buffer, and what its records stand for.
class Parameters {
 public:
  using Record = requantiser::Record;

  explicit Parameters(const Config& config)
      : table_index_(config.table_index()),
        settings_index_(config.settings_index()),
        records_(config.depth(Memory::Param)) {}

  void load(const Transfer& load, HostRows from) {
    for_each_part(
        load, [&](uint32_t index, uint32_t count) { std::fill_n(&records_[index], count, 0); },
        [&](uint32_t index, uint32_t y) {
          std::memcpy(&records_[index], from.data + y * from.stride, load.x_size * sizeof(Record));
        });
  }

  std::span<const Record> channel_records() const { return {records_.data(), table_index_}; }
  requantiser::Channel channel(size_t index) const {
    return requantiser::Channel::unpack(records_[index]);
  }
  requantiser::Settings settings() const {
    return requantiser::Settings::unpack(records_[settings_index_], records_[settings_index_ + 1]);
  }
  /// Entry i is the result for the byte i - 128.
  const int8_t* table() const { return reinterpret_cast<const int8_t*>(&records_[table_index_]); }

  std::vector<int32_t> peek(uint32_t index) const {
    return {int32_t(records_[index]), int32_t(records_[index] >> 32)};
  }

 private:
  size_t table_index_;
  size_t settings_index_;
  std::vector<Record> records_;
};

}  // namespace vtakit::sim
