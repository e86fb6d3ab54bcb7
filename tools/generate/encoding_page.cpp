#include <fmt/core.h>

#include <span>

#include "generate.hpp"
#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/fields.hpp"
#include "vtakit/isa/instruction.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit::generate {
namespace {

std::string width_formula(const FieldSpec& spec) {
  constexpr std::array<std::string_view, 6> kDepths{"", "U", "I", "W", "A", "max(A, I)"};
  if (spec.depth == Depth::None) return fmt::format("{}", spec.bits);
  const std::string_view depth = kDepths[size_t(spec.depth)];
  return spec.bits == 0 ? std::string(depth) : fmt::format("{} + {}", depth, spec.bits);
}

std::string field_table(std::string_view title, Format format) {
  const FieldSlots slots(Config{});
  std::string text =
      fmt::format("\n### {}\n\n| Field | Width | Default bits |\n|---|---|---|\n", title);
  for (const FieldSpec& spec : kFields) {
    const bool in_header = spec.in(Format::Finish);
    if (!spec.in(format) || (in_header && format != Format::Finish)) continue;
    const Slot slot = slots.slot(format, spec.field);
    text += fmt::format("| `{}` | {}{} | {}:{} |\n", spec.name, width_formula(spec),
                        spec.is_signed() ? ", signed" : "", slot.lsb + slot.width - 1, slot.lsb);
  }
  return text;
}

std::string value_row(std::string_view title, std::span<const std::string_view> names) {
  std::string text = fmt::format("| {} |", title);
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    text += fmt::format("{} {} `{}`", i == 0 ? "" : ",", i, names[i]);
  }
  return text + " |\n";
}

}  // namespace

std::string encoding_page() {
  std::string text = R"(<!-- Generated from the tables in isa/ by `make generate`. Do not edit. -->
# Encoding and registers

An instruction is two little-endian 64-bit words, and a micro-op is one 32-bit word. Fields follow
each other from bit 0; a field that would straddle bit 64 starts at bit 64. Unused bits are ignored.
U, I, W and A are log2 of the depths of the micro-op, input, weight and accumulator buffers.
[The instruction set](isa.md) and [the extension](extension.md) say what the fields mean.

## Fields
)";
  text += field_table("Every instruction", Format::Finish);
  text += field_table("LOAD and STORE", Format::Transfer);
  text += field_table("GEMM", Format::Gemm);
  text += field_table("ALU", Format::Alu);
  text += field_table("Micro-op", Format::MicroOp);

  text += "\n## Fields of the extension\n";
  text += field_table("A STORE that requantises: opcode 1, with memory 6 or 7", Format::Requantise);
  text += field_table("A GEMM that assigns or takes the maximum: opcode 5", Format::GemmWith);
  text += field_table("A LOAD with a fill: opcode 7", Format::FilledLoad);

  text += "\n## Values\n\n| Of | Values |\n|---|---|\n";
  text += value_row("`opcode`", kOpcodeNames) +
          value_row("`memory`, but for 6 and 7 in a STORE", kMemoryNames) +
          value_row("`alu_opcode`", kAluOpNames) + value_row("`scales_step`", kScalesStepNames) +
          value_row("Fault cause", kFaultNames) + value_row("Counter", kCounterNames);

  text += R"(
## Registers

The window is at 0x43C00000 on Zynq-7000 and at 0xA0000000 on UltraScale+. Offsets 0x0114 to 0x02FF
exist on vtakit's cores only.

| Offset | Register | Meaning |
|---|---|---|
)";
  for (const auto& [name, offset, meaning] : reg::kRegisters) {
    text += fmt::format("| 0x{:04X} | `{}` | {} |\n", offset, name, meaning);
  }
  return text;
}

}  // namespace vtakit::generate
