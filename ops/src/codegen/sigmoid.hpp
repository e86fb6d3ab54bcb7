#pragma once

#include "codegen/requantisation.hpp"

namespace vtakit::ops {

/// Computes sigmoid(x) - 1/2, which is also tanh(x / 2) / 2, to within 0.003.
///
/// A table alone has 8 bits on either side, which is too coarse for a state that is fed back. So
/// the ALU draws a broken line through the curve, (clamp(x, -1, 1) + clamp(x, -3, 3)) / 8, and the
/// STORE's table supplies only the small remainder. That comes back through DRAM.
class Sigmoid {
 public:
  /// A result has so many more bits after the point than its argument.
  static constexpr int kExtraBits = 3;

  /// For arguments with 8 to 13 bits after the point.
  Sigmoid(Emitter& emitter, int point);
  Sigmoid(const Sigmoid&) = delete;
  Sigmoid& operator=(const Sigmoid&) = delete;

  /// Sends the remainders to `scratch` in DRAM. Other work may follow before finish().
  void begin(const Index& count, const Grid& arguments, const Grid& scratch);
  /// Spoils the arguments.
  void finish(const Index& count, const Grid& results, const Grid& arguments, const Grid& scratch);

 private:
  Emitter& emitter_;
  int point_;
  std::optional<Requantisation> lookup_;
  ResultWriter writer_;
};

/// A STORE of round((accumulator + bias) / 2^bits), for up to 12 bits.
Requantisation rounding_to_bytes(int bits, int32_t bias = 0);

}  // namespace vtakit::ops
