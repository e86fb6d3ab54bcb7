#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "vtakit/isa/instruction.hpp"

namespace vtakit {

// clang-format off
/// The device's counters, in the order of their registers.
enum class Counter : uint8_t {
  Cycles,
  // Upstream's seven: bytes without padding, and micro-ops without resets.
  InpLoadBytes, WgtLoadBytes, AccLoadBytes, UopLoadBytes, OutStoreBytes, GemmOps, AluOps,
  // Cycles. A module is idle for the rest.
  LoadBusy, LoadTokenWait, LoadMemoryWait,
  ComputeBusy, ComputeTokenWait, ComputeMemoryWait,
  StoreBusy, StoreTokenWait, StoreMemoryWait,
};
inline constexpr std::array<std::string_view, 17> kCounterNames{
    "cycles",
    "inp_load_nbytes", "wgt_load_nbytes", "acc_load_nbytes", "uop_load_nbytes", "out_store_nbytes",
    "gemm_counter", "alu_counter",
    "load_busy", "load_token_wait", "load_memory_wait",
    "compute_busy", "compute_token_wait", "compute_memory_wait",
    "store_busy", "store_token_wait", "store_memory_wait",
};
// clang-format on

enum class Activity : uint8_t { Busy, TokenWait, MemoryWait };

constexpr Counter counter_of(Module module, Activity activity) {
  return Counter(size_t(Counter::LoadBusy) + 3 * size_t(module) + size_t(activity));
}

struct Counters {
  std::array<uint64_t, kCounterNames.size()> values{};

  constexpr uint64_t& operator[](Counter counter) { return values[size_t(counter)]; }
  constexpr uint64_t operator[](Counter counter) const { return values[size_t(counter)]; }

  constexpr uint64_t cycles() const { return (*this)[Counter::Cycles]; }
  constexpr uint64_t cycles(Module module, Activity activity) const {
    return (*this)[counter_of(module, activity)];
  }
  constexpr uint64_t idle_cycles(Module module) const {
    const uint64_t active = cycles(module, Activity::Busy) + cycles(module, Activity::TokenWait) +
                            cycles(module, Activity::MemoryWait);
    return cycles() > active ? cycles() - active : 0;
  }

  constexpr Counters& operator+=(const Counters& other) {
    for (size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
    return *this;
  }
  constexpr Counters& operator-=(const Counters& other) {
    for (size_t i = 0; i < values.size(); ++i) values[i] -= other.values[i];
    return *this;
  }
  bool operator==(const Counters&) const = default;
};

}  // namespace vtakit
