#include "codegen/sigmoid.hpp"

#include <cmath>

namespace vtakit::ops {
namespace {

constexpr std::array kKnees{3, 1};   // The widest first, so that each clamps what the last left.
constexpr int kTableIndexPoint = 4;  // The table reaches from -8 to 8.
constexpr int kRemainderPoint = 11;

Requantisation remainder_lookup(int point) {
  requantiser::Table table{};
  // Both ends stay 0, so that a gate can be wholly open or shut.
  for (size_t i = 1; i + 1 < table.size(); ++i) {
    const double x = std::ldexp(double(i) + INT8_MIN, -kTableIndexPoint);
    double remainder = std::tanh(x / 2) / 2;
    for (const double knee : kKnees) {
      remainder -= std::ldexp(std::clamp(x, -knee, knee), -Sigmoid::kExtraBits);
    }
    table[i] = int8_t(std::lround(std::ldexp(remainder, kRemainderPoint)));
  }
  Requantisation lookup = rounding_to_bytes(point - kTableIndexPoint);
  lookup.table = table;
  return lookup;
}

}  // namespace

Requantisation rounding_to_bytes(int bits, int32_t bias) {
  return {.channels = {{.bias = bias, .multiplier = 1 << (requantiser::kLeastShift - bits)}},
          .settings = {.narrow = {.rounding = Rounding::Nearest}}};
}

Sigmoid::Sigmoid(Emitter& emitter, int point)
    : emitter_(emitter),
      point_(point),
      lookup_(remainder_lookup(point)),
      writer_(emitter, lookup_) {}

void Sigmoid::begin(const Index& count, const Grid& arguments, const Grid& scratch) {
  writer_.store({}, count, scratch, arguments, nullptr);
}

void Sigmoid::finish(const Index& count, const Grid& results, const Grid& arguments,
                     const Grid& scratch) {
  emitter_.load(Memory::Acc8Bit, count, results, scratch);
  emitter_.alu(AluOp::Shr, count, results, Immediate{kRemainderPoint - point_ - kExtraBits});
  for (const int knee : kKnees) {
    emitter_.alu(AluOp::Min, count, arguments, Immediate{knee << point_});
    emitter_.alu(AluOp::Max, count, arguments, Immediate{-(knee << point_)});
    emitter_.alu(AluOp::Add, count, results, arguments);
  }
}

}  // namespace vtakit::ops
