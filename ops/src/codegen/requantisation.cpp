#include "codegen/requantisation.hpp"

#include <bit>

namespace vtakit::ops {
namespace {

size_t entry_for(int8_t byte) { return size_t(byte - INT8_MIN); }

}  // namespace

int8_t Requantisation::operator()(int32_t value, int8_t addend) const {
  int8_t byte = channels[0](value, settings.narrow);
  if (adds) byte = settings.addition(byte, addend);
  return table ? table->at(entry_for(byte)) : byte;
}

void Requantisation::append(const requantiser::Table& function) {
  if (!table) {
    table = function;
    return;
  }
  for (int8_t& entry : *table) entry = function.at(entry_for(entry));
}

Requantisation Requantisation::without_constants() const {
  return {.channels = std::vector<requantiser::Channel>(channels.size()),
          .blocks = blocks,
          .adds = adds,
          .table = table ? std::optional(requantiser::Table{}) : std::nullopt};
}

ResultWriter::ResultWriter(Emitter& emitter, const std::optional<Requantisation>& how)
    : emitter_(emitter), how_(how) {
  if (!how) return;
  using requantiser::Record;
  const size_t block = emitter.hardware().config().block();
  std::vector<Record> channels(std::max(how->channels.size(), block));
  for (size_t i = 0; i < channels.size(); ++i) {
    channels[i] = how->channels[i % how->channels.size()].pack();
  }
  ConstantTable& constants = emitter.constants();
  blocks_ = {constants.records(channels, block) / int64_t(block), int64_t(channels.size() / block)};
  settings_ = constants.records(how->settings.pack());
  if (how->table) {
    table_ = constants.records(std::bit_cast<std::array<Record, kTableRecords>>(*how->table));
  }
  load_scales({blocks_.first, 1});
  load_shared_records();
}

void ResultWriter::load_shared_records() {
  emitter_.load_settings(settings_);
  if (table_) emitter_.load_table(*table_);
}

// Some more come along with those that are wanted, to save LOADs. Half of the room is enough for
// that, and leaves the other half to the STOREs that are under way.
int64_t ResultWriter::load_scales(Span wanted) {
  const int64_t left = blocks_.first + blocks_.count - wanted.first;
  if (blocks_.count > kChannelBlocks) {
    return emitter_.load_scales(
        wanted, std::max(wanted.count, std::min<int64_t>(left, kChannelBlocks / 2)));
  }
  return emitter_.load_scales(blocks_, blocks_.count) + wanted.first - blocks_.first;
}

void ResultWriter::store(const Index& first, const Index& count, const Grid& to, const Grid& from,
                         const Grid* addend) {
  if (!how_) return emitter_.store(count, to, from);
  load_shared_records();  // Another writer may have had its turn.

  const bool all_fit = blocks_.count <= kChannelBlocks;
  Index largest = count;
  for (size_t axis = 0; axis < kMaxRank && !all_fit; ++axis) {
    const int64_t stride = how_->blocks.stride[axis];
    if (stride != 0) largest[axis] = std::max<int64_t>(kChannelBlocks / 2 / stride, 1);
  }
  for_each_tile(count, largest, [&](const Box& part) {
    const Grid in_dram = how_->blocks.from(first).from(part.first) + blocks_.first;
    Index last = part.count;
    for (int64_t& index : last) --index;
    const Span wanted{in_dram.base, in_dram.from(last).base - in_dram.base + 1};
    const Grid on_chip = in_dram + (load_scales(wanted) - wanted.first);
    emitter_.store(part.count, to.from(part.first), from.from(part.first),
                   {.scales = on_chip,
                    .addend_offset =
                        addend != nullptr ? std::optional(addend->base - from.base) : std::nullopt,
                    .uses_table = how_->table.has_value()});
  });
}

}  // namespace vtakit::ops
