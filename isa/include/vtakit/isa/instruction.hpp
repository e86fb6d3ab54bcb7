#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "vtakit/isa/config.hpp"

namespace vtakit {

/// The last two belong to the extension. Opcode 6 is illegal, and has no name.
enum class Opcode : uint8_t { Load, Store, Gemm, Finish, Alu, GemmWith, FilledLoad = 7 };
inline constexpr Opcode kIllegalOpcode{6};
inline constexpr std::array<std::string_view, 8> kOpcodeNames{
    "load", "store", "gemm", "finish", "alu", "gemm_with", "", "filled_load"};

enum class AluOp : uint8_t { Min, Max, Add, Shr, Mul };
inline constexpr std::array<std::string_view, 5> kAluOpNames{"min", "max", "add", "shr", "mul"};
constexpr std::string_view name(AluOp op) { return kAluOpNames.at(size_t(op)); }

/// The modules that execute instructions, in the order that "prev" and "next" refer to.
enum class Module : uint8_t { Load, Compute, Store };
inline constexpr std::array kModules{Module::Load, Module::Compute, Module::Store};
inline constexpr std::array<std::string_view, 3> kModuleNames{"load", "compute", "store"};
constexpr std::string_view name(Module module) { return kModuleNames.at(size_t(module)); }

inline constexpr uint32_t kInstructionQueueDepth = 512;
inline constexpr uint32_t kTokenQueueDepth = 1024;

/// The tokens that an instruction takes before it runs and gives afterwards.
struct Tokens {
  bool pop_prev = false;
  bool pop_next = false;
  bool push_prev = false;
  bool push_next = false;
  bool operator==(const Tokens&) const = default;
};

/// The frame around a loaded tile, in elements.
struct Padding {
  uint32_t top = 0;
  uint32_t bottom = 0;
  uint32_t left = 0;
  uint32_t right = 0;

  constexpr bool any() const { return (top | bottom | left | right) != 0; }
  bool operator==(const Padding&) const = default;
};

/// y_size rows of x_size elements, x_stride apart in DRAM and dense in the buffer.
struct Transfer {
  Memory memory = Memory::Uop;
  uint32_t sram_base = 0;
  uint32_t dram_base = 0;
  uint32_t y_size = 0;
  uint32_t x_size = 0;
  uint32_t x_stride = 0;
  Padding pad;

  constexpr uint32_t padded_width() const { return pad.left + x_size + pad.right; }
  /// Buffer elements touched, from sram_base on.
  constexpr uint64_t sram_count() const {
    return x_size == 0 ? 0 : uint64_t{pad.top + y_size + pad.bottom} * padded_width();
  }
  bool operator==(const Transfer&) const = default;
};

struct Load : Transfer {
  /// What the frame holds, if not zeros. For inputs only.
  std::optional<int8_t> fill;
  bool operator==(const Load&) const = default;
};

/// What makes a STORE move on to the next block of channels in the parameter buffer.
enum class ScalesStep : uint8_t { Never, EachRow, EachElement };
inline constexpr std::array<std::string_view, 3> kScalesStepNames{"never", "row", "element"};

/// How a STORE makes bytes of whole accumulators. See vtakit/isa/requantiser.hpp.
struct Requantise {
  uint32_t scales = 0;  ///< The first element's block of channels.
  ScalesStep step = ScalesStep::Never;
  /// The first of the accumulators whose low bytes are added.
  std::optional<uint32_t> addend;
  bool uses_table = false;

  /// The block of channels for element x of row y.
  constexpr uint32_t scales_at(uint32_t y, uint32_t x) const {
    return scales + (step == ScalesStep::EachRow ? y : step == ScalesStep::EachElement ? x : 0);
  }
  bool operator==(const Requantise&) const = default;
};

struct Store : Transfer {
  std::optional<Requantise> requantise;
  bool operator==(const Store&) const = default;
};

/// The buffer indices of one step of a GEMM or ALU instruction.
struct MicroOp {
  uint32_t dst = 0;
  uint32_t src = 0;
  uint32_t wgt = 0;
  bool operator==(const MicroOp&) const = default;
};

/// A hardware loop: each of its `count` iterations moves the three indices by these factors.
struct Loop {
  uint32_t count = 1;
  uint32_t dst = 0;
  uint32_t src = 0;
  uint32_t wgt = 0;
  bool operator==(const Loop&) const = default;
};

/// Two loops around the micro-ops from uop_begin to just before uop_end.
struct LoopNest {
  uint32_t uop_begin = 0;
  uint32_t uop_end = 0;
  Loop outer;
  Loop inner;

  /// Micro-ops executed.
  constexpr uint64_t steps() const {
    return uop_end <= uop_begin ? 0 : uint64_t{outer.count} * inner.count * (uop_end - uop_begin);
  }
  bool operator==(const LoopNest&) const = default;
};

/// What a GEMM does with an accumulator and a product. The last two belong to the extension.
enum class Combine : uint8_t { Add, Assign, Max };
inline constexpr std::array<std::string_view, 3> kCombineNames{"add", "assign", "max"};

/// acc[dst] += inp[src] x wgt[wgt] transposed; with `reset`, acc[dst] = 0.
struct Gemm : LoopNest {
  bool reset = false;
  Combine combine = Combine::Add;  ///< Add in a reset.
  bool operator==(const Gemm&) const = default;
};

/// acc[dst] = op(acc[dst], use_imm ? imm : acc[src]).
struct Alu : LoopNest {
  AluOp op = AluOp::Min;
  bool use_imm = false;
  int32_t imm = 0;
  bool operator==(const Alu&) const = default;
};

struct Finish {
  bool operator==(const Finish&) const = default;
};

struct Instruction {
  /// The alternatives are in the order of upstream's five opcodes.
  std::variant<Load, Store, Gemm, Finish, Alu> operation;
  Tokens tokens;
  bool operator==(const Instruction&) const = default;
};

/// Where fetch sends an instruction that moves data. `memory` matters for a LOAD only.
constexpr Module module_of(Opcode opcode, Memory memory) {
  if (opcode == Opcode::Store) return Module::Store;
  const bool loads = opcode == Opcode::Load || opcode == Opcode::FilledLoad;
  const bool operand = memory == Memory::Inp || buffer_of(memory) == Memory::Wgt;
  return loads && operand ? Module::Load : Module::Compute;
}

}  // namespace vtakit
