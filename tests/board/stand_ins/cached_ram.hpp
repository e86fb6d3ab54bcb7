#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace stand_in {

/// How the FPGA reaches the processor's memory.
enum class Port : uint8_t {
  Hp,        ///< Past the cache, to DRAM.
  Acp,       ///< Into the cache, where the device's writes stay as dirty lines.
  Coherent,  ///< Hardware keeps the two equal, and maintenance changes nothing.
};
inline constexpr std::array<std::string_view, 3> kPortNames{"hp", "acp", "coherent"};

/// DRAM behind a write-back cache at its most unforgiving: it holds every line and evicts none, so
/// only maintenance moves bytes between the two.
class CachedRam {
 public:
  /// The device works on `device_side`. `other_side` is as large, and both start as zeros.
  CachedRam(Port port, std::byte* device_side, std::byte* other_side)
      : port_(port),
        cache_(port == Port::Hp ? other_side : device_side),
        dram_(port == Port::Acp ? other_side : device_side) {}

  Port port() const { return port_; }
  std::byte* host_side() const { return cache_; }

  /// Writes dirty lines back.
  void clean(size_t offset, size_t bytes) {
    for_each_line(offset, bytes, [&](size_t line) { write_back(line); });
  }

  /// Drops lines, dirty or not. Like Linux and Xilinx's library, it first cleans those that the
  /// range only partly covers.
  void invalidate(size_t offset, size_t bytes) {
    for_each_line(offset, bytes, [&](size_t line) {
      if (line < offset || line + kLine > offset + bytes) write_back(line);
      for (std::byte* copy : {cache_, when_clean_.data(), dram_as_seen_.data()}) {
        std::memmove(copy + line, dram_ + line, kLine);
      }
    });
  }

  /// Call whenever the device may have worked. A byte that it has written past the cache is stale
  /// there. It becomes junk, so that a host which writes the old value again still makes it dirty.
  void notice_device() {
    if (port_ != Port::Hp || std::memcmp(dram_, dram_as_seen_.data(), dram_as_seen_.size()) == 0) {
      return;
    }
    for (size_t i = 0; i < dram_as_seen_.size(); ++i) {
      if (dram_[i] == dram_as_seen_[i]) continue;
      dram_as_seen_[i] = dram_[i];
      if (cache_[i] == when_clean_[i]) cache_[i] = when_clean_[i] = dram_[i] ^ std::byte{0xA5};
    }
  }

 private:
  static constexpr size_t kLine = 32;

  template <class Visit>
  void for_each_line(size_t offset, size_t bytes, Visit visit) {
    const size_t end = (offset + bytes + kLine - 1) / kLine * kLine;
    when_clean_.resize(std::max(when_clean_.size(), end));
    dram_as_seen_.resize(when_clean_.size());
    for (size_t line = offset / kLine * kLine; line < end; line += kLine) visit(line);
  }

  void write_back(size_t line) {
    if (std::memcmp(cache_ + line, &when_clean_[line], kLine) == 0) return;
    for (std::byte* copy : {dram_, when_clean_.data(), dram_as_seen_.data()}) {
      std::memmove(copy + line, cache_ + line, kLine);
    }
  }

  Port port_;
  std::byte* cache_;
  std::byte* dram_;
  // Both reach as far as any maintenance has. A line that differs from `when_clean_` is dirty.
  std::vector<std::byte> when_clean_ = std::vector<std::byte>(kLine);
  std::vector<std::byte> dram_as_seen_ = when_clean_;
};

}  // namespace stand_in
