#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "vtakit/isa/config.hpp"

// The one definition of the encoding. The codec, the assembler and the fuzzer read this table; the
// SystemVerilog package, the C headers and the manual are generated from it.

namespace vtakit {

/// The last three belong to the extension.
enum class Format : uint8_t {
  Transfer,
  Gemm,
  Alu,
  Finish,
  MicroOp,
  GemmWith,
  FilledLoad,
  Requantise
};
inline constexpr std::array<std::string_view, 8> kFormatNames{
    "transfer", "gemm", "alu", "finish", "uop", "gemm_with", "filled_load", "requantise"};

// clang-format off
enum class Field : uint8_t {
  Opcode, PopPrev, PopNext, PushPrev, PushNext,
  Memory, SramBase, DramBase, YSize, XSize, XStride, YPad0, YPad1, XPad0, XPad1,
  Reset, UopBegin, UopEnd, IterOut, IterIn, DstFactorOut, DstFactorIn, SrcFactorOut, SrcFactorIn,
  WgtFactorOut, WgtFactorIn, AluOpcode, UseImm, Imm,
  Dst, Src, Wgt,
  TakesMax, Fill, Scales, UseTable, ScalesStep, Addend,
};
// clang-format on
inline constexpr size_t kFieldCount = size_t(Field::Addend) + 1;

constexpr bool is_signed_field(Field field) { return field == Field::Imm || field == Field::Fill; }

/// The buffer whose log2 depth is part of a field's width.
enum class Depth : uint8_t { None, U, I, W, A, MaxAI };

struct FieldSpec {
  Field field;
  std::string_view name;
  unsigned formats;  ///< One bit for each Format that has the field.
  Depth depth;
  int bits;  ///< Added to the depth.

  constexpr bool in(Format format) const { return (formats >> unsigned(format) & 1U) != 0; }
  constexpr bool is_signed() const { return is_signed_field(field); }
  constexpr int width(const Config& config) const {
    const int inp = config.log_depth(Memory::Inp);
    const int acc = config.log_depth(Memory::Acc);
    const std::array depths{0,   config.log_depth(Memory::Uop),
                            inp, config.log_depth(Memory::Wgt),
                            acc, std::max(acc, inp)};
    return depths[size_t(depth)] + bits;
  }
};

/// Fields follow each other from bit 0 in this order; one that would straddle bit 64 starts there.
inline constexpr auto kFields = [] {
  constexpr unsigned kTransfer = 1, kGemm = 2, kAlu = 4, kFinish = 8, kUop = 16;
  constexpr unsigned kWith = 32, kFilled = 64, kRequant = 128;
  constexpr unsigned kMoves = kTransfer | kFilled | kRequant, kPadded = kTransfer | kFilled;
  constexpr unsigned kGemms = kGemm | kWith, kPlain = kGemm | kAlu, kLoops = kGemms | kAlu;
  constexpr unsigned kAll = kMoves | kLoops | kFinish;
  using enum Depth;
  // clang-format off
  return std::to_array<FieldSpec>({
      {Field::Opcode,       "opcode",         kAll,      None,  3},
      {Field::PopPrev,      "pop_prev",       kAll,      None,  1},
      {Field::PopNext,      "pop_next",       kAll,      None,  1},
      {Field::PushPrev,     "push_prev",      kAll,      None,  1},
      {Field::PushNext,     "push_next",      kAll,      None,  1},
      {Field::Memory,       "memory",         kMoves,    None,  3},
      {Field::SramBase,     "sram_base",      kMoves,    None,  16},
      {Field::DramBase,     "dram_base",      kMoves,    None,  32},
      {Field::YPad0,        "y_pad_0",        kFilled,   None,  3},
      {Field::YPad1,        "y_pad_1",        kFilled,   None,  3},
      {Field::Scales,       "scales",         kRequant,  None,  5},
      {Field::UseTable,     "table",          kRequant,  None,  1},
      {Field::YSize,        "y_size",         kMoves,    None,  16},
      {Field::XSize,        "x_size",         kMoves,    None,  16},
      {Field::XStride,      "x_stride",       kMoves,    None,  16},
      {Field::YPad0,        "y_pad_0",        kTransfer, None,  4},
      {Field::YPad1,        "y_pad_1",        kTransfer, None,  4},
      {Field::Fill,         "fill",           kFilled,   None,  8},
      {Field::XPad0,        "x_pad_0",        kPadded,   None,  4},
      {Field::XPad1,        "x_pad_1",        kPadded,   None,  4},
      {Field::ScalesStep,   "scales_step",    kRequant,  None,  2},
      {Field::Addend,       "addend",         kRequant,  None,  14},
      {Field::Reset,        "reset",          kPlain,    None,  1},
      {Field::TakesMax,     "takes_max",      kWith,     None,  1},
      {Field::UopBegin,     "uop_bgn",        kLoops,    U,     0},
      {Field::UopEnd,       "uop_end",        kLoops,    U,     1},
      {Field::IterOut,      "iter_out",       kLoops,    None,  14},
      {Field::IterIn,       "iter_in",        kLoops,    None,  14},
      {Field::DstFactorOut, "dst_factor_out", kLoops,    A,     0},
      {Field::DstFactorIn,  "dst_factor_in",  kLoops,    A,     0},
      {Field::SrcFactorOut, "src_factor_out", kGemms,    I,     0},
      {Field::SrcFactorIn,  "src_factor_in",  kGemms,    I,     0},
      {Field::WgtFactorOut, "wgt_factor_out", kGemms,    W,     0},
      {Field::WgtFactorIn,  "wgt_factor_in",  kGemms,    W,     0},
      {Field::SrcFactorOut, "src_factor_out", kAlu,      A,     0},
      {Field::SrcFactorIn,  "src_factor_in",  kAlu,      A,     0},
      {Field::AluOpcode,    "alu_opcode",     kAlu,      None,  3},
      {Field::UseImm,       "use_imm",        kAlu,      None,  1},
      {Field::Imm,          "imm",            kAlu,      None,  16},
      {Field::Dst,          "dst",            kUop,      A,     0},
      {Field::Src,          "src",            kUop,      MaxAI, 0},
      {Field::Wgt,          "wgt",            kUop,      W,     0},
  });
  // clang-format on
}();

/// An instruction as it lies in DRAM. A micro-op uses the low 32 bits.
struct RawInstruction {
  std::array<uint64_t, 2> words{};
  bool operator==(const RawInstruction&) const = default;
};

/// Where a field lies.
struct Slot {
  uint16_t lsb = 0;
  uint16_t width = 0;

  /// The largest bit pattern that fits.
  constexpr uint32_t mask() const { return uint32_t((uint64_t{1} << width) - 1); }
  constexpr uint32_t get(const RawInstruction& raw) const {
    return uint32_t(raw.words[lsb / 64] >> (lsb % 64)) & mask();
  }
  constexpr int64_t get_signed(const RawInstruction& raw) const {
    return int64_t(uint64_t{get(raw)} << (64 - width)) >> (64 - width);
  }
  /// `value` must fit.
  constexpr void set(RawInstruction& raw, uint32_t value) const {
    uint64_t& word = raw.words[lsb / 64];
    word = (word & ~(uint64_t{mask()} << (lsb % 64))) | uint64_t{value} << (lsb % 64);
  }
};

/// The field table, worked out for one configuration.
class FieldSlots {
 public:
  explicit constexpr FieldSlots(const Config& config) {
    for (const FieldSpec& spec : kFields) {
      const int width = spec.width(config);
      for (unsigned formats = spec.formats; formats != 0; formats &= formats - 1) {
        const auto format = size_t(std::countr_zero(formats));
        int& next = bits_[format];
        if (next < 64 && next + width > 64) next = 64;
        slots_[format][size_t(spec.field)] = {uint16_t(next), uint16_t(width)};
        next += width;
      }
    }
  }

  constexpr Slot slot(Format format, Field field) const {
    return slots_[size_t(format)][size_t(field)];
  }
  /// One past the last bit that the format uses.
  constexpr int bits(Format format) const { return bits_[size_t(format)]; }

  /// Writes a field, or throws Error naming it if `value` does not fit.
  void set(RawInstruction& raw, Format format, Field field, int64_t value) const {
    const Slot place = slot(format, field);
    const int64_t lowest = is_signed_field(field) ? -(int64_t{1} << (place.width - 1)) : 0;
    if (value < lowest || value > lowest + place.mask()) {
      refuse(field, value, lowest, lowest + place.mask());
    }
    place.set(raw, uint32_t(value) & place.mask());
  }

 private:
  [[noreturn]] static void refuse(Field field, int64_t value, int64_t lowest, int64_t highest);

  std::array<std::array<Slot, kFieldCount>, kFormatNames.size()> slots_{};
  std::array<int, kFormatNames.size()> bits_{};
};

/// A field of the header or of a transfer: these lie alike in every configuration. As far as
/// x_stride, they also lie alike in the three formats that move data.
template <Field F, Format In = Format::Transfer>
inline constexpr Slot kFixedSlot = FieldSlots(Config{}).slot(In, F);

}  // namespace vtakit
