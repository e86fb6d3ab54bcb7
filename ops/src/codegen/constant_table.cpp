#include "codegen/constant_table.hpp"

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
  return find_or_add(memory, std::vector<int8_t>(config_.element_bytes(memory), value));
}

Grid ConstantTable::selector(const Selector& lanes) {
  if (const auto known = selectors_.find(lanes); known != selectors_.end()) return known->second;
  std::vector<int8_t> matrix(lanes.size() * lanes.size());
  for (size_t to = 0; to < lanes.size(); ++to) {
    if (lanes[to] != kNoLane) matrix[to * lanes.size() + size_t(lanes[to])] = 1;
  }
  return selectors_[lanes] = find_or_add(Memory::Wgt, std::move(matrix));
}

Grid ConstantTable::find_or_add(Memory memory, std::vector<int8_t> element) {
  const int64_t size = config_.element_bytes(memory);
  const int64_t next = ceil_div(std::ssize(bytes_), size) * size;
  const auto [entry, is_new] = offsets_.try_emplace(std::move(element), next);
  if (is_new) {
    bytes_.resize(size_t(next));
    bytes_.insert(bytes_.end(), entry->first.begin(), entry->first.end());
  }
  return {(address_ + entry->second) / size};
}

}  // namespace vtakit::ops
