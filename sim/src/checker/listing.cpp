#include "checker/listing.hpp"

#include <fmt/core.h>

#include "vtakit/isa/disassemble.hpp"

namespace vtakit::sim {

void Listing::begin_launch(Stamp first, uint32_t address, uint32_t count) {
  launches_.push_back({next_number_++, first, address, count});
}

void Listing::keep_launch() {
  Launch& launch = launches_.back();
  launch.kept.resize(launch.count);
  dram_.read(launch.address, std::as_writable_bytes(std::span(launch.kept)));
}

void Listing::forget_through(Stamp stamp) {
  const auto open = std::ranges::find_if(launches_, [&](const Launch& launch) {
    return launch.first + int64_t{launch.count} - 1 > stamp;
  });
  launches_.erase(launches_.begin(), open);
}

void Listing::clear() {
  launches_.clear();
  next_number_ = 0;
}

const Listing::Launch& Listing::launch_of(Stamp stamp) const {
  const auto after = std::ranges::upper_bound(launches_, stamp, {}, &Launch::first);
  return after == launches_.begin() ? *after : after[-1];
}

Placed Listing::place(Stamp stamp) const {
  const Launch& launch = launch_of(stamp);
  return {launch.number, uint32_t(std::max(stamp - launch.first, 0))};
}

Placed Listing::at(Stamp stamp) const {
  const Launch& launch = launch_of(stamp);
  Placed placed = place(stamp);
  if (placed.index < launch.kept.size()) {
    placed.bits = launch.kept[placed.index];
  } else {
    dram_.read(launch.address + uint64_t{placed.index} * sizeof(RawInstruction),
               std::as_writable_bytes(std::span(placed.bits.words)));
  }
  return placed;
}

std::string Listing::name(Stamp stamp) const {
  const Placed placed = place(stamp);
  if (placed.launch + 1 == next_number_) return fmt::format("instruction {}", placed.index);
  return fmt::format("instruction {} of launch {}", placed.index, placed.launch);
}

std::string Listing::quote(Stamp stamp) const {
  const Placed placed = at(stamp);
  return fmt::format("\n{:>7} | {}", placed.index, disassemble(codec_, placed.bits));
}

}  // namespace vtakit::sim
