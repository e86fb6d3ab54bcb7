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

  /// Null unless the window that this memory last used holds the bytes.
  std::byte* in_place(Memory memory, uint64_t address, uint64_t extent) const {
    const Dram::Window& window = windows_[size_t(memory)];
    if (address < window.begin || address + extent > window.end) return nullptr;
    return window.data + (address - window.begin);
  }

  /// Sets `host`, or returns the address of the first row that is not wholly allocated.
  std::optional<uint64_t> open(Memory memory, const DramRows& rows, HostRows& host);
  /// After a store: writes the copy back, if open() made one.
  void commit(const DramRows& rows, const HostRows& host);

 private:
  Dram& dram_;
  std::array<Dram::Window, kMemoryNames.size()> windows_;
  std::vector<std::byte> copy_;
};

}  // namespace vtakit::sim
