#include "operators/requantiser.hpp"

#include <cmath>

namespace vtakit::ops {
namespace {

// What docs/operators.md allows a long number that is rounded to the nearest.
constexpr double kAllowedError = 1.0 / 256;
constexpr double kNegligible = 1.0 / 256;  // Of that.

bool fits_bits(double number, int bits) {
  const double limit = std::ldexp(1, bits - 1);
  return -limit <= number && number < limit;
}

// The byte in DRAM for a value, worked out in floating point.
int32_t true_byte(const ChannelLine& line, int64_t value, const ByteFormat& format) {
  const double real = (double(value) + line.bias) * line.slope + line.offset;
  const double whole = round_real(real, format.narrow.rounding);
  return int32_t(std::clamp<double>(whole + double(line.zero_point - format.stored_less),
                                    format.narrow.lowest, format.narrow.highest));
}

// The record has no offset, but only a whole zero, so the bias must make up the rest. That is most
// often exact with the zero that the line has. Otherwise another of the 256 may come closer.
std::optional<requantiser::Channel> fit_record(const ChannelLine& line, double tolerance,
                                               const ByteFormat& format) {
  using namespace requantiser;
  // The multiplier gets all of its bits, unless rounding it up would take one more.
  const int wanted = kMultiplierBits - 2 - std::ilogb(line.slope * (1 + 0x1p-17)) - kLeastShift;
  if (wanted < 0) return std::nullopt;
  const int shift = std::min(wanted, (1 << kShiftBits) - 1);
  const double exact = std::ldexp(line.slope, kLeastShift + shift);
  const double multiplier = std::round(exact);
  const double slope_error = std::abs(multiplier / exact - 1);

  const auto last_added = double(line.zero_point - format.stored_less);
  const auto own_zero =
      int32_t(std::clamp<double>(std::round(last_added + line.offset), -128, 127));
  std::optional<Channel> best;
  double least_error = HUGE_VAL;
  for (int32_t tried = 0; tried < 256 && least_error > tolerance * kNegligible; ++tried) {
    const int32_t zero = int8_t(own_zero + tried);
    const double moved = last_added - zero;  // From after the rounding to before it.
    if (format.narrow.rounding == Rounding::HalfEven && std::fmod(moved, 2) != 0) continue;
    const double bias = std::round(line.bias + (line.offset + moved) / line.slope);
    const double bias_error =
        std::abs(std::fma(bias - line.bias, line.slope, -line.offset - moved));
    const int reach = 1 + std::max(format.narrow.highest - zero, zero - format.narrow.lowest);
    if (!fits_bits(bias, kBiasBits) || slope_error * reach + bias_error > tolerance) continue;
    if (bias_error >= least_error) continue;
    least_error = bias_error;
    best = {int32_t(bias), int32_t(multiplier), shift, zero};
  }
  return best;
}

std::optional<requantiser::Channel> fit_shifted(const ChannelLine& line, Interval values, int shift,
                                                const ByteFormat& format) {
  // After a shift to the right, a value stands for the middle of those that it may have been.
  const double spread = std::max(std::ldexp(1, shift) - 1, 0.0) / 2;
  const double tolerance = format.tolerance - spread * std::abs(line.slope);
  if (tolerance < 0) return std::nullopt;
  const auto record =
      fit_record({std::ldexp(line.slope, shift), std::ldexp(line.bias + spread, -shift),
                  line.offset, line.zero_point},
                 tolerance, format);
  if (!record) return std::nullopt;

  // The values past 24 bits do no harm if they all give the same byte.
  const auto is_right_at = [&](int64_t end) {
    const double shifted = std::floor(std::ldexp(double(end), -shift));
    return fits_bits(shifted, requantiser::kSumBits) ||
           (fits_bits(shifted, 32) &&
            (*record)(int32_t(shifted), format.narrow) == true_byte(line, end, format));
  };
  return is_right_at(values.lo) && is_right_at(values.hi) ? record : std::nullopt;
}

// For round(own x a + other x b + offset) + zero_point, where a and b are bytes as DRAM has them.
std::optional<requantiser::Addition> fit_addition(double own, double other, double offset,
                                                  int64_t zero_point, const ByteFormat& format) {
  using namespace requantiser;
  // An even number may as well be added before the rounding, whichever that is.
  const int64_t last_added = zero_point - format.stored_less;
  const auto zero = int32_t(last_added & 1);
  double error = 0;
  bool all_fit = true;
  const auto fixed = [&](double number, double times, int bits) {
    const double mantissa = std::round(std::ldexp(number, kFactorPoint));
    error += times * std::abs(std::ldexp(mantissa, -kFactorPoint) - number);
    all_fit = all_fit && fits_bits(mantissa, bits);
    return all_fit ? int32_t(mantissa) : 0;
  };
  Addition addition{.own = fixed(own, 128, kFactorBits),
                    .other = fixed(other, 128, kFactorBits),
                    .offset = fixed(offset, 1, kOffset.width),
                    .zero = zero,
                    .narrow = format.narrow};
  const double whole_offset = addition.offset + std::ldexp(last_added - zero, kFactorPoint);
  if (!all_fit || error > format.tolerance || !fits_bits(whole_offset, kOffset.width)) {
    return std::nullopt;
  }
  addition.offset = int32_t(whole_offset);
  return addition;
}

}  // namespace

std::optional<ByteFormat> ByteFormat::of(const Hardware& hardware, const NumberFormat& format,
                                         double least, double most, bool has_long_numbers) {
  if (!hardware.has_extension() || size_of(format.type) != 1 || !format.saturates) {
    return std::nullopt;
  }
  const int32_t less = plane_offset(format.type, 0);
  return ByteFormat{
      .narrow = {format.rounding, int32_t(format.mantissa_of(least)) - less,
                 int32_t(format.mantissa_of(most)) - less},
      .stored_less = less,
      .tolerance = has_long_numbers && format.rounding == Rounding::Nearest ? kAllowedError : 0};
}

std::optional<FittedChannel> fit_channel(const ChannelLine& line, Interval values,
                                         const ByteFormat& format) {
  const int32_t at_lowest = true_byte(line, values.lo, format);
  if (at_lowest == true_byte(line, values.hi, format) &&
      (format.tolerance != 0 || line.slope == 0)) {
    return FittedChannel{{.multiplier = 0, .zero = at_lowest}};
  }

  // Most channels need no shift. One to the left makes the bias finer, and one to the right makes
  // room for it.
  for (int distance = 0; distance < 32; ++distance) {
    for (const int shift : {-distance, distance}) {
      if (const auto record = fit_shifted(line, values, shift, format))
        return FittedChannel{*record, shift};
    }
  }
  return std::nullopt;
}

std::optional<Tensor> add_in_store(LaneNode& node, std::vector<Scaled> terms, double offset,
                                   int32_t zero_point, const NumberFormat& format,
                                   const ByteFormat& bytes) {
  // From here on, the numbers count in the result's last places.
  offset = std::ldexp(offset, format.fraction_bits());
  for (auto& [tensor, scale] : terms)
    scale = std::ldexp(scale, format.fraction_bits() - tensor.fraction_bits());

  const auto is_byte = [](const Scaled& term) { return size_of(term.tensor.type()) == 1; };
  const Tensor& first = terms[0].tensor;
  std::optional<Tensor> result;
  if (terms.size() == 2 && std::ranges::all_of(terms, is_byte)) {
    for (const auto& [tensor, scale] : terms) offset += scale * plane_offset(tensor.type(), 0);
    const auto addition = fit_addition(terms[0].scale, terms[1].scale, offset, zero_point, bytes);
    if (!addition) return std::nullopt;
    const Lane own = node.read_byte(first);
    result = node.write_requantised({.settings = {.addition = *addition}, .adds = true},
                                    format.type, own, node.read_byte(terms[1].tensor));
  } else {
    // One tensor of bytes will become a table.
    if (terms.size() != 1 || is_byte(terms[0]) || first.type() == DType::Int64) return std::nullopt;
    const auto fitted =
        fit_channel({terms[0].scale, 0, offset, zero_point}, Graph::of(first).bounds(first), bytes);
    if (!fitted) return std::nullopt;
    result =
        node.write_requantised({.channels = {fitted->record}, .settings = {bytes.narrow}},
                               format.type, node.read(first).value.lane() >> fitted->first_shift);
  }
  node.finish();
  return format.label(*result);
}

Tensor lookup(const Tensor& x, const std::array<int16_t, 256>& table, DType type) {
  Requantisation how{.table = requantiser::Table{}};
  std::ranges::transform(table, how.table->begin(),
                         [&](int16_t entry) { return int8_t(entry - plane_offset(type, 0)); });
  LaneNode node(Graph::of(x), x.shape());
  Tensor result = node.write_requantised(std::move(how), type, node.read_byte(x));
  node.finish();
  return result;
}

}  // namespace vtakit::ops
