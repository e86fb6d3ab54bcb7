// The Composer's parameters, and the STOREs that use them.

#include <algorithm>

#include "composer.hpp"
#include "records.hpp"

namespace vtakit::fuzz {

// Each record suits the place where it will land.
void Composer::load_records(Transfer load) {
  const uint32_t skipped = random_.below(4);
  std::vector<uint32_t> words(size_t{2} * (skipped + load.y_size * load.x_stride + load.x_size));
  for (uint32_t y = 0; y < load.y_size; ++y) {
    const uint32_t row = load.sram_base + (load.pad.top + y) * load.padded_width() + load.pad.left;
    for (uint32_t x = 0; x < load.x_size; ++x) {
      const requantiser::Record record = random_record(codec_.config(), row + x, random_);
      const size_t at = size_t{2} * (skipped + y * load.x_stride + x);
      words[at] = uint32_t(record);
      words[at + 1] = uint32_t(record >> 32);
    }
  }
  point_at(load, arena_.add_constants(words) + skipped * uint32_t(sizeof(requantiser::Record)));
  append_transfer(load);
}

Composer::Play Composer::choose_parameters() {
  if (random_.one_in(6)) return choose_transfer(Memory::Param);
  Transfer load = random_shape(Memory::Param);
  if (random_.one_in(2) || load.sram_count() == 0) {
    // The settings, with some of the table and perhaps of the last channels.
    const uint32_t count = random_.one_of({1U, kSettingsRecords, random_.between(1, 40)});
    load = {Memory::Param, depth(Memory::Param) - count, 0, 1, random_.edgy(1, count)};
  }
  load_records(load);
  return [](uint32_t) {};
}

Requantise Composer::random_requantise(const Transfer& store) {
  Requantise how{.step = ScalesStep(random_.below(kScalesStepNames.size())),
                 .uses_table = random_.one_in(4)};
  const bool adds = random_.one_in(3);
  const uint32_t last_addend = kFixedSlot<Field::Addend, Format::Requantise>.mask();
  if (store.y_size == 0) {
    how.scales = random_.below(kChannelBlocks);
    if (adds) how.addend = random_.edgy(0, last_addend);
    return how;
  }
  if (how.scales_at(store.y_size - 1, store.x_size - 1) >= kChannelBlocks) {
    how.step = ScalesStep::Never;
  }
  how.scales = std::min(index_in_window(Memory::Param) / codec_.config().block(),
                        kChannelBlocks - 1 - how.scales_at(store.y_size - 1, store.x_size - 1));
  if (adds) {
    const uint32_t last = std::min(depth(Memory::Acc) - uint32_t(store.sram_count()), last_addend);
    how.addend = std::min(random_.one_in(10) ? last : index_in_window(Memory::Acc), last);
  }
  return how;
}

void Composer::prepare_requantiser(const Transfer& store, const Requantise& how) {
  const RequantiserReads reads = reads_of(store, how, codec_.config());
  const std::array<std::pair<Memory, Range>, 4> all{{{Memory::Param, reads.channels},
                                                     {Memory::Param, reads.table},
                                                     {Memory::Param, reads.settings},
                                                     {Memory::Acc, reads.addends}}};
  for (const auto& [buffer, range] : all) initialise(buffer, range);
  for (const auto& [buffer, range] : all) {
    if (range.count != 0) planner_->touch(Module::Store, buffer, range, false);
  }
}

}  // namespace vtakit::fuzz
