#pragma once

#include <array>
#include <optional>
#include <vector>

#include "vtakit/driver/dram.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/sim/datapath.hpp"

namespace vtakit::sim {

/// Gives transfers their rows: in place where one window holds them all, through a copy otherwise.
class DramPort {
 public:
  explicit DramPort(Dram& dram) : dram_(dram) {}

  /// The host may have changed the memory map.
  void forget_windows() { windows_ = {}; }

  /// Null unless one of the last two windows that this memory used holds the bytes. An addition
  /// loads from two tensors in turn.
  std::byte* in_place(Memory memory, uint64_t address, uint64_t extent) const {
    const auto holds = [&](const Dram::Window& window) {
      return address >= window.begin && address + extent <= window.end;
    };
    const auto& [last, before] = windows_[size_t(memory)];
    if (holds(last)) [[likely]]
      return last.data + (address - last.begin);
    return holds(before) ? before.data + (address - before.begin) : nullptr;
  }

  /// Sets `host`, or returns the address of the first row that is not wholly allocated.
  std::optional<uint64_t> open(Memory memory, const DramRows& rows, HostRows& host);
  /// After a store: writes the copy back, if open() made one.
  void commit(const DramRows& rows, const HostRows& host);

 private:
  Dram& dram_;
  std::array<std::array<Dram::Window, 2>, kMemoryNames.size()> windows_;
  std::vector<std::byte> copy_;
};

}  // namespace vtakit::sim
