#include "codegen/constant_table.hpp"

#include <cstring>
#include <numeric>

namespace vtakit::ops {

Selector identity_selector(const Config& config) {
  Selector lanes(config.block());
  std::iota(lanes.begin(), lanes.end(), 0);
  return lanes;
}

Selector spreading_selector(const Config& config, int64_t lane) {
  Selector lanes(config.block(), int16_t(lane));
  return lanes;
}

Grid ConstantTable::filled(Memory memory, int8_t value) {
  const uint32_t size = config_.element_bytes(memory);
  return {find_or_add(size, std::vector<int8_t>(size, value))};
}

Grid ConstantTable::selector(const Selector& lanes) {
  if (const auto known = selectors_.find(lanes); known != selectors_.end()) return known->second;
  std::vector<int8_t> matrix(lanes.size() * lanes.size());
  for (size_t to = 0; to < lanes.size(); ++to) {
    if (lanes[to] != kNoLane) matrix[to * lanes.size() + size_t(lanes[to])] = 1;
  }
  return selectors_[lanes] = {find_or_add(config_.element_bytes(Memory::Wgt), std::move(matrix))};
}

int64_t ConstantTable::records(std::span<const requantiser::Record> records, size_t alignment) {
  std::vector<int8_t> bytes(records.size_bytes());
  std::memcpy(bytes.data(), records.data(), bytes.size());
  return find_or_add(int64_t(alignment * sizeof(records[0])), std::move(bytes)) *
         int64_t(alignment);
}

int64_t ConstantTable::find_or_add(int64_t size, std::vector<int8_t> contents) {
  const int64_t next = ceil_div(std::ssize(bytes_), size) * size;
  const auto [entry, is_new] = offsets_.try_emplace({size, std::move(contents)}, next);
  if (is_new) {
    const std::vector<int8_t>& added = entry->first.second;
    bytes_.resize(size_t(next));
    bytes_.insert(bytes_.end(), added.begin(), added.end());
  }
  return (address_ + entry->second) / size;
}

}  // namespace vtakit::ops
