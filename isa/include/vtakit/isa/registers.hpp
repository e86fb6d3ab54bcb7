#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/counters.hpp"

namespace vtakit {

/// The byte addresses that a transfer's dram_base counts from.
struct Bases {
  uint32_t uop = 0;
  uint32_t wgt = 0;
  uint32_t inp = 0;
  uint32_t acc = 0;
  uint32_t out = 0;

  constexpr uint32_t of(Memory memory) const {
    return std::array{uop, wgt, inp, acc, out, acc, acc, wgt}[size_t(memory)];
  }
  bool operator==(const Bases&) const = default;
};

/// Offsets into the device's 16 KiB register window, and the bits within.
namespace reg {

inline constexpr uint32_t kBlockBytes = 0x1000;
inline constexpr uint32_t kWindowBytes = 4 * kBlockBytes;

inline constexpr uint32_t kFetchControl = 0x0000;
inline constexpr uint32_t kInstructionCount = 0x0010;
inline constexpr uint32_t kInstructionAddress = 0x0018;
inline constexpr uint32_t kLoadControl = 0x1000;
inline constexpr uint32_t kInpBase = 0x1010;
inline constexpr uint32_t kWgtBase = 0x1018;
inline constexpr uint32_t kComputeControl = 0x2000;
inline constexpr uint32_t kDoneIn = 0x2010;
inline constexpr uint32_t kDone = 0x2018;
inline constexpr uint32_t kDoneValid = 0x201C;
inline constexpr uint32_t kUopBase = 0x2020;
inline constexpr uint32_t kAccBase = 0x2028;
inline constexpr uint32_t kStoreControl = 0x3000;
inline constexpr uint32_t kOutBase = 0x3010;

/// By Memory.
inline constexpr std::array kBases{kUopBase, kWgtBase, kInpBase, kAccBase, kOutBase};
constexpr Bases read_bases(auto read) {
  return {read(kBases[0]), read(kBases[1]), read(kBases[2]), read(kBases[3]), read(kBases[4])};
}

// From the start of a block.
inline constexpr uint32_t kGlobalInterruptEnable = 0x04;
inline constexpr uint32_t kInterruptEnable = 0x08;
inline constexpr uint32_t kInterruptStatus = 0x0C;

// vtakit's own. Upstream's fetch block decodes few address bits, so there the identity register
// aliases the reserved word at 0x14, and reading it is harmless.
inline constexpr uint32_t kIdentity = 0x0114;
inline constexpr uint32_t kConfig = 0x0118;
inline constexpr uint32_t kCore = 0x011C;
inline constexpr uint32_t kStatus = 0x0120;
inline constexpr uint32_t kFaultIndex = 0x0124;
inline constexpr uint32_t kReset = 0x0128;
inline constexpr uint32_t kCounters = 0x0200;

// A control word.
inline constexpr uint32_t kStart = 1U << 0;
inline constexpr uint32_t kApDone = 1U << 1;
inline constexpr uint32_t kIdle = 1U << 2;
inline constexpr uint32_t kReady = 1U << 3;
inline constexpr uint32_t kAutoRestart = 1U << 7;

inline constexpr uint32_t kIdentityValue = 0x5654'4B32;            // "VTK2"
inline constexpr uint32_t kUnextendedIdentityValue = 0x5654'4B31;  // "VTK1"
inline constexpr uint32_t kConfigKeyBits = 5;
inline constexpr uint32_t kCoreFast = 1U << 0;
inline constexpr uint32_t kCoreWideBus = 1U << 1;
inline constexpr uint32_t kStatusRunning = 1U << 0;
inline constexpr uint32_t kStatusPending = 1U << 1;
inline constexpr uint32_t kStatusFaultShift = 4;
inline constexpr uint32_t kStatusFaultMask = 0xF;

/// Whether it is the identity of one of vtakit's cores, which have status, reset and counters.
constexpr bool is_vtakit(uint32_t identity) {
  return identity == kIdentityValue || identity == kUnextendedIdentityValue;
}

/// The low word of a counter; the high word follows it.
constexpr uint32_t counter(Counter which) { return kCounters + 8 * uint32_t(which); }

constexpr uint32_t pack(const Config& config) {
  uint32_t word = 0;
  for (size_t i = 0; i < kConfigKeys.size(); ++i) {
    word |= uint32_t(config.*kConfigKeys[i].value) << (kConfigKeyBits * i);
  }
  return word;
}

constexpr Config unpack_config(uint32_t word) {
  Config config;
  for (size_t i = 0; i < kConfigKeys.size(); ++i) {
    config.*kConfigKeys[i].value = int(word >> (kConfigKeyBits * i) & ((1U << kConfigKeyBits) - 1));
  }
  return config;
}

struct Register {
  std::string_view name;
  uint32_t offset;
  std::string_view meaning;
};

inline constexpr auto kRegisters = std::to_array<Register>({
    {"fetch_control", kFetchControl, "Control word. Write 0x01 to launch"},
    {"instruction_count", kInstructionCount, "Instructions in the launch"},
    {"instruction_address", kInstructionAddress, "Byte address of the first instruction"},
    {"identity", kIdentity,
     "0x56544B32 (VTK2) with the extension, 0x56544B31 (VTK1) on vtakit 0.1's cores, 0 on "
     "upstream's"},
    {"config", kConfig, "LOG_BATCH, LOG_BLOCK, then the UOP, INP, WGT and ACC sizes: 5 bits each"},
    {"core", kCore, "Bit 0: the fast core. Bit 1: a 128-bit bus"},
    {"status", kStatus, "Bit 0: running. Bit 1: instructions remain. Bits 7:4: fault cause"},
    {"fault_index", kFaultIndex, "The faulting instruction, or else the lowest blocked one"},
    {"reset", kReset, "Write 1 to empty the queues and clear fault, done and counters"},
    {"counters", kCounters, "64-bit counters, low word first"},
    {"load_control", kLoadControl, "Control word. Write 0x81"},
    {"inp_base", kInpBase, "Base address of inputs"},
    {"wgt_base", kWgtBase, "Base address of weights, diagonal ones included"},
    {"compute_control", kComputeControl, "Control word. Write 0x81"},
    {"done_in", kDoneIn, "Unused"},
    {"done", kDone, "1 after FINISH"},
    {"done_valid", kDoneValid, "Set when the device writes done; cleared by reading"},
    {"uop_base", kUopBase, "Base address of micro-ops"},
    {"acc_base", kAccBase, "Base address of accumulators, 8-bit ones and PARAM's records"},
    {"store_control", kStoreControl, "Control word. Write 0x81"},
    {"out_base", kOutBase, "Base address of outputs"},
});

}  // namespace reg
}  // namespace vtakit
