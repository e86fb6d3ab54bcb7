#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace vtakit {

/// What a LOAD or STORE moves. Out and Acc8Bit are int8 views of the accumulator buffer, and
/// Diagonal is a view of the weight buffer. The last two belong to the extension.
enum class Memory : uint8_t { Uop, Wgt, Inp, Acc, Out, Acc8Bit, Param, Diagonal };
inline constexpr std::array<std::string_view, 8> kMemoryNames{"uop", "wgt",  "inp",   "acc",
                                                              "out", "acc8", "param", "diag"};
constexpr std::string_view name(Memory memory) { return kMemoryNames.at(size_t(memory)); }

inline constexpr std::array kBuffers{Memory::Uop, Memory::Wgt, Memory::Inp, Memory::Acc,
                                     Memory::Param};
/// Where a buffer stands in kBuffers.
constexpr size_t place_of(Memory buffer) { return std::min(size_t(buffer), kBuffers.size() - 1); }
/// The on-chip buffer behind a memory.
constexpr Memory buffer_of(Memory memory) {
  if (memory == Memory::Out || memory == Memory::Acc8Bit) return Memory::Acc;
  return memory == Memory::Diagonal ? Memory::Wgt : memory;
}

// The parameter buffer holds so many blocks of channels, then the table, then the settings.
inline constexpr uint32_t kChannelBlocks = 32;
inline constexpr uint32_t kTableRecords = 32;
inline constexpr uint32_t kSettingsRecords = 2;

/// The shape of an accelerator, as in upstream's vta_config.json. All values are base-2 logarithms.
struct Config {
  int log_batch = 0;
  int log_block = 4;
  int log_uop_bytes = 15;
  int log_inp_bytes = 15;
  int log_wgt_bytes = 18;
  int log_acc_bytes = 17;

  constexpr uint32_t batch() const { return 1U << log_batch; }
  constexpr uint32_t block() const { return 1U << log_block; }
  /// Values in one INP, ACC or OUT element.
  constexpr uint32_t lanes() const { return batch() * block(); }

  constexpr int log_element_bytes(Memory memory) const {
    switch (memory) {
      case Memory::Uop: return 2;
      case Memory::Wgt: return 2 * log_block;
      case Memory::Acc: return log_batch + log_block + 2;
      case Memory::Param: return 3;
      case Memory::Diagonal: return log_block;
      default: return log_batch + log_block;
    }
  }
  /// The size of one element in DRAM.
  constexpr uint32_t element_bytes(Memory memory) const { return 1U << log_element_bytes(memory); }

  constexpr uint32_t largest_element_bytes() const {
    return std::max(
        {element_bytes(Memory::Wgt), element_bytes(Memory::Acc), element_bytes(Memory::Param)});
  }

  /// Of any buffer but Param, whose depth is no power of two.
  constexpr int log_depth(Memory memory) const {
    const Memory buffer = buffer_of(memory);
    const std::array log_bytes{log_uop_bytes, log_wgt_bytes, log_inp_bytes, log_acc_bytes};
    return log_bytes[size_t(buffer)] - log_element_bytes(buffer);
  }
  /// Elements in the on-chip buffer.
  constexpr uint32_t depth(Memory memory) const {
    return memory == Memory::Param ? settings_index() + kSettingsRecords : 1U << log_depth(memory);
  }
  /// Where the table and the settings begin in the parameter buffer.
  constexpr uint32_t table_index() const { return kChannelBlocks * block(); }
  constexpr uint32_t settings_index() const { return table_index() + kTableRecords; }

  /// Throws Error unless every value is in range and every instruction field fits.
  void validate() const;

  bool operator==(const Config&) const = default;
};

/// A value of Config, with its key in vta_config.json and its limit.
struct ConfigKey {
  std::string_view name;
  int Config::*value;
  int largest;
};
inline constexpr std::array<ConfigKey, 6> kConfigKeys{{
    {"LOG_BATCH", &Config::log_batch, 8},
    {"LOG_BLOCK", &Config::log_block, 8},
    {"LOG_UOP_BUFF_SIZE", &Config::log_uop_bytes, 26},
    {"LOG_INP_BUFF_SIZE", &Config::log_inp_bytes, 26},
    {"LOG_WGT_BUFF_SIZE", &Config::log_wgt_bytes, 26},
    {"LOG_ACC_BUFF_SIZE", &Config::log_acc_bytes, 26},
}};

}  // namespace vtakit
