#include "operators/epilogue.hpp"

#include <cmath>

#include "operators/requantise.hpp"
#include "operators/requantiser.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// What an int32 input is taken to hold unless it says otherwise. A bias then stays in one lane with
// an int8 sum, and an offset with a saturated value.
constexpr Interval kLikelyBias{-(1 << 30), 1 << 30};
constexpr Interval kLikelyOffset{-(1 << 29), 1 << 29};
// How far below the result's last place a value is kept while a slope is still to come.
constexpr int kGuardBits = 8;

// One number for each channel, or for all, in the lanes.
Wide each_channel(const Sums& sums, std::string_view what, const std::vector<int64_t>& numbers) {
  if (const auto [lo, hi] = std::ranges::minmax(numbers); lo == hi) return Wide::constant(lo);
  Graph& graph = Graph::of(sums.input);
  const Tensor tensor = graph.constant(Array({numbers, {std::ssize(numbers)}}));
  graph.bound_by_values(tensor);
  return sums.read(what, tensor);
}

// A scale or a slope with its shift: for each channel, or for all, number / 2^shift.
class Factor {
 public:
  Factor(std::string name, const PerChannel& numbers, const PerChannel& shifts, int64_t channels)
      : name_(std::move(name)) {
    const auto require_count = [&](std::string_view what, const PerChannel& list) {
      if (list.values.size() == 1 || std::ssize(list.values) == channels) return;
      refuse("{} has {} values for {} output channels", what, list.values.size(), channels);
    };
    require_count(name_, numbers);
    require_count("the shift", shifts);
    for (size_t i = 0; i < std::max(numbers.values.size(), shifts.values.size()); ++i) {
      const double shift = shifts.values[i % shifts.values.size()];
      if (!(shift >= 0 && shift <= UINT8_MAX) || shift != std::floor(shift)) {
        refuse("the shift is {}; it must be a whole number from 0 to 255", shift);
      }
      channels_.push_back({numbers.values[i % numbers.values.size()], int(shift)});
      const BinaryFraction exact(name_, channels_.back().number);
      const Range own = exact.range.scaled(-int(shift));
      range = i == 0 ? own : either(range, own);
      fraction = std::max(fraction, exact.fraction + int(shift));
      has_fractions = has_fractions || exact.fraction != 0;
      is_long = is_long || exact.is_long;
    }
  }

  // The mantissas, rounded to `bits` if they are long, and how far to shift their products.
  std::pair<Wide, Lane> in_lanes(const Sums& sums, int bits) const {
    std::vector<int64_t> mantissas;
    std::vector<int64_t> shifts;
    for (const auto& [number, shift] : channels_) {
      const BinaryFraction rounded(name_, number, bits);
      mantissas.push_back(rounded.mantissa);
      shifts.push_back(shift + rounded.fraction);
    }
    const Wide mantissa = each_channel(sums, name_, mantissas);
    return {mantissa, each_channel(sums, name_, shifts).lane()};
  }

  double of_channel(size_t channel) const {
    const auto& [number, shift] = channels_[channel % channels_.size()];
    return std::ldexp(number, -shift);
  }

  Range range;
  int fraction = 0;  // The most bits that it adds after the point.
  bool has_fractions = false;
  bool is_long = false;

 private:
  struct Channel {
    double number;
    int shift;
  };

  std::string name_;
  std::vector<Channel> channels_;
};

class EpilogueCompiler {
 public:
  EpilogueCompiler(const Sums& sums, const Epilogue& epilogue)
      : sums_(sums),
        epilogue_(epilogue),
        graph_(Graph::of(sums.input)),
        scale_("the scale", epilogue.scale, epilogue.shift, sums.channels) {
    if (epilogue.relu && epilogue.slope) refuse("an epilogue takes relu or a slope, not both");
    if (epilogue.slope) {
      require_within("the slope_shift", epilogue.slope_shift, 0, 63);
      slope_.emplace("the slope", *epilogue.slope, epilogue.slope_shift, sums.channels);
    }
    if (epilogue.clip) std::tie(lowest_, highest_) = *epilogue.clip;
    require_clip(lowest_, highest_);
    if (epilogue.relu) lowest_ = std::clamp(0.0, lowest_, highest_);
  }

  Finished compile() {
    const NumberFormat format = choose_format();
    if (std::optional<Finished> bytes = requantised(format)) return std::move(*bytes);
    const int fraction = working_fraction(format);
    const bool rounds_again = fraction != format.fraction_bits();
    // Rounding twice is as good as once if the first goes down, or both go up.
    const Rounding rounding =
        rounds_again && format.rounding == Rounding::Nearest ? Rounding::Down : format.rounding;

    Wide y = scaled_and_offset(format, fraction, rounding);
    if (epilogue_.as_gemx && (slope_ || is_clipped())) y = format.narrow(y);
    if (slope_) {
      const auto [slope, shift] = slope_->in_lanes(sums_, BinaryFraction::bits_for(format));
      const Wide negative = min(y, Wide(0)) * slope;
      y = max(y, Wide(0)) + negative.rounded(shift, rounds_again ? rounding : Rounding::Down);
      if (epilogue_.as_gemx && is_clipped()) y = format.narrow(y);
    }
    return {format, format.clip(y.rounded(fraction - format.fraction_bits(), format.rounding),
                                lowest_, highest_)};
  }

 private:
  bool is_clipped() const { return lowest_ != -HUGE_VAL || highest_ != HUGE_VAL; }
  static int fraction_of(const std::optional<Tensor>& tensor) {
    return tensor ? tensor->fraction_bits() : 0;
  }
  int product_fraction() const {
    return sums_.input.fraction_bits() + sums_.weights.fraction_bits();
  }
  int sum_fraction() const {
    return epilogue_.bias ? std::max(product_fraction(), fraction_of(epilogue_.bias))
                          : product_fraction();
  }
  bool has_fixed_operand() const { return sums_.input.iwl() || sums_.weights.iwl(); }

  // A bias of small values makes for a shorter formula. The operands are looked at only where the
  // format depends on them, since a constant keeps the bounds that it gets.
  NumberFormat choose_format() {
    const Output& output = epilogue_.output;
    const auto& [bias, offset] = std::tie(epilogue_.bias, epilogue_.offset);
    if (bias) graph_.bound_by_values(*bias);
    if (offset) graph_.bound_by_values(*offset);
    if (output.overflow != Overflow::Wrap) {
      if (bias && sums_.type == DType::Int8) graph_.assume(*bias, kLikelyBias);
      if (offset) graph_.assume(*offset, kLikelyOffset);
    }
    Outlook outlook = foresee();
    if (outlook.picks_iwl(output)) {
      graph_.bound_by_values(sums_.input);
      graph_.bound_by_values(sums_.weights);
    }
    outlook.range = result_range(outlook);
    is_integer_formula_ = is_integer_formula(outlook);
    exact_fraction_ = outlook.exact_fraction.value_or(0);
    return {graph_, output, outlook};
  }

  Outlook foresee() const {
    const auto is_fixed = [](const std::optional<Tensor>& tensor) {
      return tensor && tensor->iwl();
    };
    Outlook outlook{
        .usual_type = has_fixed_operand() ? sums_.type : DType::Int32,
        .is_fixed = has_fixed_operand() || is_fixed(epilogue_.bias) || is_fixed(epilogue_.offset),
        .has_fractions = scale_.has_fractions || (slope_ && slope_->has_fractions),
    };
    outlook.rounds_to_nearest = outlook.has_fractions;
    int fraction = std::max(sum_fraction() + scale_.fraction, fraction_of(epilogue_.offset));
    if (slope_) fraction += slope_->fraction;
    for (const double bound : {lowest_, highest_}) {
      if (bound == std::floor(bound)) continue;
      outlook.has_fractions = true;
      fraction = std::max(fraction, BinaryFraction("the clip", bound).fraction);
    }
    outlook.exact_fraction = fraction;
    if (sums_.type == DType::Int16 && is_integer_formula(outlook) &&
        !epilogue_.output.names_format()) {
      outlook.usual_type = DType::Int64;
    }
    return outlook;
  }

  // On integers alone, each >> rounds. Anything else is rounded once, at the end.
  bool is_integer_formula(const Outlook& outlook) const {
    return !outlook.is_fixed && !outlook.has_fractions && !epilogue_.output.iwl;
  }

  Range result_range(const Outlook& outlook) const {
    Range x = graph_.range(sums_.input);
    if (sums_.zero_point != 0)
      x = x + Range::exactly(-sums_.zero_point).scaled(-sums_.input.fraction_bits());
    Range w = graph_.range(sums_.weights);
    if (sums_.weight_zero_point != 0)
      w = w + Range::exactly(-sums_.weight_zero_point).scaled(-sums_.weights.fraction_bits());
    Range y = (x * w).summed(sums_.terms);
    if (epilogue_.bias) y = y + graph_.range(*epilogue_.bias);
    y = y * scale_.range;
    if (is_integer_formula(outlook)) y = y.rounded();
    if (epilogue_.offset) y = y + graph_.range(*epilogue_.offset);
    if (slope_) y = either(max(y, Range::exactly(0)), min(y, Range::exactly(0)) * slope_->range);
    if (epilogue_.as_gemx && !outlook.is_fixed)
      y = Range::of(DType::Int64);  // It may have wrapped.
    return clipped(y, lowest_, highest_);
  }

  // The real value for each channel, if the tensor is a constant that varies in no other way.
  std::optional<std::vector<double>> constant_by_channel(
      const std::optional<Tensor>& tensor) const {
    std::vector<double> reals(size_t(sums_.channels));
    if (!tensor) return reals;
    const int64_t count = count_values(tensor->shape());
    const size_t from_end = tensor->rank() == 1 ? 1 : sums_.axes_after_channels + 1;
    const bool is_by_channel = count == sums_.channels && from_end <= tensor->rank() &&
                               tensor->shape()[tensor->rank() - from_end] == count;
    const std::optional<Array> values =
        count == 1 || is_by_channel ? graph_.constant_values(*tensor) : std::nullopt;
    if (!values) return std::nullopt;
    with_type(values->type(), [&]<class T>(T) {
      for (size_t i = 0; i < reals.size(); ++i) {
        reals[i] =
            std::ldexp(double(values->values<T>()[i % size_t(count)]), -tensor->fraction_bits());
      }
    });
    return reals;
  }

  // The epilogue as one line for each channel, in the result's last places, if it is that.
  std::optional<std::vector<ChannelLine>> lines_with(const std::optional<Tensor>& own_bias,
                                                     const NumberFormat& format) const {
    const auto bias = constant_by_channel(own_bias);
    const auto offset = constant_by_channel(epilogue_.offset);
    if (!bias || !offset) return std::nullopt;
    const bool has_finer_offset = fraction_of(epilogue_.offset) > format.fraction_bits();
    const bool has_finer_addend = has_finer_offset || sum_fraction() > product_fraction();
    if (format.rounding == Rounding::HalfEven && has_finer_addend) return std::nullopt;

    constexpr double kLargestPrecise = 0x1p28;  // A double then has the bits after the point.
    std::vector<ChannelLine> lines;
    for (size_t i = 0; i < bias->size(); ++i) {
      const double slope =
          std::ldexp(scale_.of_channel(i), format.fraction_bits() - product_fraction());
      const double shortfall = sums_.shortfall.empty() ? 0 : double(sums_.shortfall[i]);
      const double in_sums = std::ldexp((*bias)[i], product_fraction()) + shortfall;
      const double in_places = std::ldexp((*offset)[i], format.fraction_bits());
      if (!(std::abs(in_sums * slope) + std::abs(in_places) < kLargestPrecise)) return std::nullopt;
      lines.push_back({.slope = slope,
                       .bias = in_sums,
                       .offset = has_finer_offset ? in_places : 0,
                       .zero_point = has_finer_offset ? 0 : int64_t(in_places)});
    }
    return lines;
  }

  // The short ways to a byte.
  std::optional<Finished> requantised(const NumberFormat& format) const {
    const bool is_byte =
        size_of(format.type) == 1 && format.saturates && epilogue_.output.names_format();
    if (!is_byte || slope_ || epilogue_.as_gemx || !sums_.mantissa.fits_lane()) return std::nullopt;
    // Only a quantised layer, which has real scales, gives up its constants.
    const auto lines = scale_.has_fractions ? lines_with(epilogue_.bias, format) : std::nullopt;
    if (!lines) return with_bias_added_first(format);

    std::optional<Finished> bytes = in_store(format, *lines, sums_.mantissa.lane().range(),
                                             [this] { return sums_.mantissa.lane(); });
    if (!bytes) bytes = on_alu(format, *lines);
    if (!bytes) return std::nullopt;
    if (epilogue_.bias) graph_.freeze(*epilogue_.bias);
    if (epilogue_.offset) graph_.freeze(*epilogue_.offset);
    return bytes;
  }

  std::optional<Finished> with_bias_added_first(const NumberFormat& format) const {
    const std::optional<Tensor>& bias = epilogue_.bias;
    if (epilogue_.offset || (bias && fraction_of(bias) != product_fraction())) return std::nullopt;
    Range values = sums_.mantissa.range();
    if (bias) values = values + Range::of(graph_.bounds(*bias));
    const auto lines = lines_with({}, format);
    if (!lines || !values.fits(DType::Int32)) return std::nullopt;
    return in_store(format, *lines, values.mantissas(DType::Int32, 0), [&] {
      return (bias ? sums_.mantissa + sums_.read("the bias", *bias) : sums_.mantissa).lane();
    });
  }

  // `sum` is called only if the STORE can follow the lines.
  std::optional<Finished> in_store(const NumberFormat& format,
                                   const std::vector<ChannelLine>& lines, Interval values,
                                   const std::function<Lane()>& sum) const {
    const auto bytes = ByteFormat::of(graph_.hardware(), format, lowest_, highest_, scale_.is_long);
    if (!bytes) return std::nullopt;
    Requantisation how{.channels = {}, .settings = {bytes->narrow}};
    std::vector<int64_t> first_shifts;
    for (const ChannelLine& line : lines) {
      const std::optional<FittedChannel> fitted = fit_channel(line, values, *bytes);
      if (!fitted) return std::nullopt;
      how.channels.push_back(fitted->record);
      first_shifts.push_back(fitted->first_shift);
    }
    if (std::ranges::count(how.channels, how.channels[0]) == sums_.channels) how.channels.resize(1);
    const Lane value = sum();
    return Finished{format, value >> each_channel(sums_, "the scale", first_shifts).lane(),
                    std::move(how)};
  }

  std::optional<Finished> on_alu(const NumberFormat& format,
                                 const std::vector<ChannelLine>& own) const {
    if (format.rounding == Rounding::Up) return std::nullopt;
    const bool to_even = format.rounding == Rounding::HalfEven;
    const double half = format.rounding == Rounding::Down ? 0 : 0.5;
    std::vector<Line> lines;
    for (const auto& [slope, bias, offset, zero_point] : own) {
      const auto added_last = int32_t(to_even ? zero_point : 0);
      lines.push_back(
          {slope, bias * slope + offset + double(zero_point - added_last) + half, added_last});
    }
    const Interval limits{format.mantissa_of(lowest_), format.mantissa_of(highest_)};
    const auto read = [this](const std::vector<int64_t>& numbers) {
      return each_channel(sums_, "the scale", numbers).lane();
    };
    const Lane sum = sums_.mantissa.lane();
    std::optional<Lane> byte =
        requantise_by_shifts(sum, lines, limits, to_even, graph_.hardware().target, read);
    // A short number is promised exact, and rounding down would show the least error.
    if (!byte && scale_.is_long && format.rounding == Rounding::Nearest) {
      byte = requantise_by_multiplying(sum, lines, limits, read);
    }
    return byte ? std::optional(Finished{format, *byte}) : std::nullopt;
  }

  Wide whole_sum() const {
    if (sums_.shortfall.empty()) return sums_.mantissa;
    return sums_.mantissa + each_channel(sums_, "the zero_point", sums_.shortfall);
  }

  // The bits after the point that y has until it is clipped.
  int working_fraction(const NumberFormat& format) const {
    int fraction = format.fraction_bits();
    if (is_integer_formula_) return fraction;
    // Only the exact value tells a half from its neighbours.
    if (format.rounding == Rounding::HalfEven &&
        (slope_ || fraction_of(epilogue_.offset) > fraction))
      return std::max(fraction, exact_fraction_);
    if (slope_) fraction += kGuardBits + std::max(slope_->range.whole_bits(), 0);
    return epilogue_.offset ? std::max(fraction, fraction_of(epilogue_.offset)) : fraction;
  }

  Wide scaled_and_offset(const NumberFormat& format, int fraction, Rounding rounding) const {
    const auto addend = [&](std::string_view what, const std::optional<Tensor>& tensor, int at) {
      return tensor ? Real{sums_.read(what, *tensor), tensor->fraction_bits()}.at(at) : Wide(0);
    };
    const Wide bias = addend("the bias", epilogue_.bias, sum_fraction());
    const Wide offset = addend("the offset", epilogue_.offset, fraction);
    // An offset may cancel the leading bits of a product, and leave those that a short scale lacks.
    const auto [scale, shift] = scale_.in_lanes(
        sums_, epilogue_.offset ? BinaryFraction::kAllBits : BinaryFraction::bits_for(format));

    Wide scaled = (Real{whole_sum(), product_fraction()}.at(sum_fraction()) + bias) * scale;
    if (epilogue_.as_gemx) scaled = scaled.wrapped(48);
    const Lane amount = shift + (sum_fraction() - fraction);

    // Most often one lane holds all that matters: the low bits, or a value that is near enough to
    // the format to escape saturation.
    std::optional<Wide::Need> need = format.need();
    const bool uses_high_bits =
        !epilogue_.as_gemx && (slope_ || (is_clipped() && !format.saturates));
    if (!need || uses_high_bits || fraction != format.fraction_bits()) {
      return scaled.rounded(amount, rounding) + offset;
    }
    if (!need->saturates || !epilogue_.offset)
      return Wide(scaled.shifted(amount, rounding, *need)) + offset;
    if (offset.range().magnitude() > double(kLikelyOffset.hi))
      return scaled.rounded(amount, rounding) + offset;
    return Wide(clamp(scaled.shifted(amount, rounding, {31, true}), -(1 << 30), 1 << 30)) + offset;
  }

  const Sums& sums_;
  const Epilogue& epilogue_;
  Graph& graph_;
  Factor scale_;
  std::optional<Factor> slope_;
  double lowest_ = -HUGE_VAL;  // The clip, with ReLU folded in.
  double highest_ = HUGE_VAL;
  bool is_integer_formula_ = false;
  int exact_fraction_ = 0;
};

}  // namespace

Finished finish_sums(const Sums& sums, const Epilogue& epilogue) {
  return EpilogueCompiler(sums, epilogue).compile();
}

}  // namespace vtakit::ops
