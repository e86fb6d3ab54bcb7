#include <fmt/core.h>

#include <cctype>
#include <span>

#include "generate.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/registers.hpp"
#include "vtakit/isa/requantiser.hpp"
#include "vtakit/isa/timing.hpp"

namespace vtakit::generate {
namespace {

std::string camel(std::string_view name) {
  std::string text;
  bool starts_word = true;
  for (const char letter : name) {
    const bool separator = letter == '_' || letter == '-';
    if (!separator) text += starts_word ? char(std::toupper(letter)) : letter;
    starts_word = separator;
  }
  return text;
}

std::string values(std::string_view prefix, int bits, std::span<const std::string_view> names) {
  std::string text = "\n";
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    text += fmt::format("  localparam logic [{}:0] {}{} = {}'d{};\n", bits - 1, prefix,
                        camel(names[i]), bits, i);
  }
  return text;
}

std::string integer(std::string_view name, uint64_t value) {
  return fmt::format("  localparam int {} = {};\n", name, value);
}

std::string requantiser_constants() {
  using namespace requantiser;
  std::string text = "\n  // The requantiser, and the records of its parameter buffer.\n";
  text += integer("StoreRequantises", kRequantises) +
          integer("StoreRequantisesAndAdds", kRequantisesAndAdds) +
          integer("ChannelBlocks", kChannelBlocks) + integer("TableRecords", kTableRecords) +
          integer("SettingsRecords", kSettingsRecords) + integer("SumBits", kSumBits) +
          integer("LeastShift", kLeastShift) + integer("FactorPoint", kFactorPoint) +
          integer("RequantiserLatency", timing::kRequantiserLatency);
  for (const auto& [name, bits] : {std::pair("Bias", kBias),
                                   {"Zero", kZero},
                                   {"Multiplier", kMultiplier},
                                   {"Shift", kShift},
                                   {"Lowest", kLowest},
                                   {"Highest", kHighest},
                                   {"Rounding", kRounding},
                                   {"SumRounding", kSumRounding},
                                   {"SumZero", kSumZero},
                                   {"Offset", kOffset},
                                   {"OwnFactor", kOwnFactor},
                                   {"SumLowest", kSumLowest},
                                   {"OtherFactor", kOtherFactor},
                                   {"SumHighest", kSumHighest}}) {
    text += integer(fmt::format("Record{}Lsb", name), uint64_t(bits.lsb)) +
            integer(fmt::format("Record{}Bits", name), uint64_t(bits.width));
  }
  return text + values("Round", 2, kRoundingNames) + values("Step", 2, kScalesStepNames);
}

std::string field_functions() {
  constexpr std::array<std::string_view, 6> kDepths{"",     "u + ", "i + ",
                                                    "w + ", "a + ", "(a > i ? a : i) + "};
  constexpr std::string_view kArguments =
      "input int field, input int u, input int i, input int w, input int a";
  std::string names = "\n  // Fields, numbered in the order in which they follow each other.\n";
  std::string widths;
  std::string starts;
  size_t number = 0;
  for (const Format format : {Format::Transfer, Format::Gemm, Format::Alu, Format::MicroOp,
                              Format::GemmWith, Format::FilledLoad, Format::Requantise}) {
    starts += fmt::format("    if (field >= {0}) first = {0};\n", number);
    for (const FieldSpec& spec : kFields) {
      if (!spec.in(format)) continue;
      const std::string name = "Field" + camel(kFormatNames[size_t(format)]) + camel(spec.name);
      names += integer(name, number++);
      widths += fmt::format("      {}: field_width = {}{};\n", name, kDepths[size_t(spec.depth)],
                            spec.bits);
    }
  }
  return names + fmt::format(R"(
  // u, i, w and a are log2 of the depths of the micro-op, input, weight and accumulator buffers.
  function automatic int field_width({0});
    case (field)
{1}      default: field_width = 0;
    endcase
  endfunction

  // A field that would straddle bit 64 starts there.
  function automatic int field_lsb({0});
    int first, f;
{2}    field_lsb = 0;
    for (f = first; f <= field; f = f + 1) begin
      if (field_lsb < 64 && field_lsb + field_width(f, u, i, w, a) > 64) field_lsb = 64;
      if (f < field) field_lsb = field_lsb + field_width(f, u, i, w, a);
    end
  endfunction
)",
                             kArguments, widths, starts);
}

}  // namespace

std::string sv_package() {
  std::string text =
      "// Generated from the tables in isa/ by `make generate`. Do not edit.\n"
      "// verilator lint_off UNUSEDPARAM\n"
      "package vta_isa_pkg;\n";
  text += integer("InstructionQueueDepth", kInstructionQueueDepth);
  text += integer("TokenQueueDepth", kTokenQueueDepth);
  text += values("Op", 3, kOpcodeNames) + values("Mem", 3, kMemoryNames) +
          values("Alu", 3, kAluOpNames) + values("Fault", 4, kFaultNames) + "\n";
  text += integer("NumCounters", kCounterNames.size());
  for (size_t i = 0; i < kCounterNames.size(); ++i) {
    text += integer("Counter" + camel(kCounterNames[i]), i);
  }
  text +=
      fmt::format("\n  localparam logic [31:0] IdentityValue = 32'h{:08X};\n", reg::kIdentityValue);
  text += integer("ConfigKeyBits", reg::kConfigKeyBits);
  for (const reg::Register& entry : reg::kRegisters) {
    text += fmt::format("  localparam logic [13:0] Reg{} = 14'h{:04X};\n", camel(entry.name),
                        entry.offset);
  }
  return text + requantiser_constants() + field_functions() +
         "endpackage\n// verilator lint_on UNUSEDPARAM\n";
}

}  // namespace vtakit::generate
