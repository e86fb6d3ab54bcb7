#include <cmath>
#include <map>
#include <numeric>

#include "trial.hpp"

namespace vtakit::ops::test {
namespace {

Shape any_shape(Trial& trial, size_t least_rank = 0) {
  Shape shape(size_t(trial.between(int64_t(least_rank), 4)));
  for (int64_t& extent : shape) extent = trial.extent(std::array{1, 300, 35, 9, 5}[shape.size()]);
  return shape;
}

Shape broadcastable_to(Trial& trial, Shape shape) {
  for (int64_t& extent : shape) extent = trial.between(0, 2) == 0 ? 1 : extent;
  return {shape.begin() + trial.between(0, trial.coin() ? 0 : std::ssize(shape)), shape.end()};
}

// A tensor with or without a word length; and as often as not a result of the device, which brings
// its own layout and junk in its spare lanes.
Tensor operand(Trial& trial, const Numbers& values, bool fixed = false) {
  Tensor tensor = trial.tensor(values);
  if (trial.coin()) {
    Numbers less = values;
    for (int64_t& value : less.values)
      value = narrowed(Exact{value} - 77, values.type, Overflow::Wrap);
    tensor = elementwise(Binary::Add, trial.tensor(less), 77, {.overflow = Overflow::Wrap});
  }
  return fixed ? tensor.with_iwl(int(trial.between(-2, value_bits(values.type) + 2))) : tensor;
}

Exact apply(Binary op, Exact a, int a_fraction, Exact b, int b_fraction, int fraction,
            Rounding rounding) {
  const int common = std::max(a_fraction, b_fraction);
  const Exact x = a << (common - a_fraction);
  const Exact y = b << (common - b_fraction);
  switch (op) {
    case Binary::Add: return shifted(x + y, common - fraction, rounding);
    case Binary::Sub: return shifted(x - y, common - fraction, rounding);
    case Binary::Mul: return shifted(a * b, a_fraction + b_fraction - fraction, rounding);
    case Binary::Div:
      return b == 0 ? 0
                    : rounded(x << std::max(fraction, 0), y << std::max(-fraction, 0), rounding);
    case Binary::Min: return shifted(std::min(x, y), common - fraction, rounding);
    case Binary::Max: return shifted(std::max(x, y), common - fraction, rounding);
    default: return shifted(x == y ? 1 : 0, -fraction, rounding);
  }
}

// Visits each (output, tap, input) of a pooling that is no padding.
void for_each_tap(const Shape& x, const Shape& y, const Pool& pool,
                  const std::function<void(const Shape&, const Shape&, const Shape&)>& visit) {
  for_each(y, [&](const Shape& output) {
    for_each(pool.kernel, [&](const Shape& tap) {
      Shape input = output;
      for (size_t i = 0; i < tap.size(); ++i) {
        input[2 + i] = output[2 + i] * pool.stride[i] + tap[i] - pool.pad[i];
        if (input[2 + i] < 0 || input[2 + i] >= x[2 + i]) return;
      }
      visit(output, tap, input);
    });
  });
}

}  // namespace

TEST_CASE("binary operators are exact, for any types, formats, broadcasts and scalars") {
  for_each_trial(280, [](Trial& trial) {
    const auto op = Binary(trial.between(0, 6));
    const bool fixed = trial.coin();
    const bool is_slow = op == Binary::Div && trial.device.target() != Target::Vtakit;
    const Shape shape = is_slow ? Shape{3, 2} : any_shape(trial);
    Numbers a = trial.numbers(trial.any_type(), shape);
    Numbers b = trial.numbers(trial.any_type(), broadcastable_to(trial, shape));
    Tensor first = operand(trial, a, fixed);
    TensorOrScalar x = first;
    TensorOrScalar y = 0.0;
    int a_fraction = first.fraction_bits();
    int b_fraction = 0;
    if (trial.between(0, 3) == 0) {
      b = trial.numbers(fixed ? DType::Int16 : trial.any_type(), {});
      b_fraction = fixed ? 6 : 0;
      y = std::ldexp(double(b.values[0]), -b_fraction);
    } else {
      y = operand(trial, b, fixed && trial.coin());
      b_fraction = std::get<Tensor>(y).fraction_bits();
    }
    if (trial.coin()) {
      std::swap(a, b);
      std::swap(x, y);
      std::swap(a_fraction, b_fraction);
    }
    Output output = trial.any_output();
    if (fixed && trial.coin()) output.iwl = int(trial.between(-2, 20));
    CAPTURE(op, a.type, a.shape, a_fraction, b.type, b.shape, b_fraction, *output.rounding,
            *output.overflow);

    const Tensor result = elementwise(op, x, y, output);
    // A word length that the operator picked holds the result, up to its rounding.
    const Overflow overflow = result.iwl() && !output.iwl ? Overflow::Saturate : *output.overflow;
    Numbers expected{*output.type, shape};
    for_each(shape, [&](const Shape& i) {
      const Exact exact =
          apply(op, a[i], a_fraction, b[i], b_fraction, result.fraction_bits(), *output.rounding);
      expected[i] = narrowed(exact, expected.type, overflow);
    });
    trial.expect(result, expected);
  });
}

TEST_CASE("cast, abs, relu and sqrt are exact") {
  for_each_trial(140, [](Trial& trial) {
    const Unary op = trial.one_of({Unary::Cast, Unary::Abs, Unary::Relu, Unary::Sqrt});
    const bool is_slow = op == Unary::Sqrt && trial.device.target() != Target::Vtakit;
    Numbers values =
        trial.numbers(trial.any_type_or_int64(), is_slow ? Shape{5} : any_shape(trial));
    const Tensor x = operand(trial, values, trial.coin());
    Output output = trial.any_output();
    if (x.iwl() || trial.coin()) output.iwl = value_bits(*output.type) - int(trial.between(-3, 10));
    CAPTURE(op, values.type, x.fraction_bits(), *output.rounding, *output.overflow);
    const Tensor result = elementwise(op, x, output);

    for (int64_t& value : values.values) {
      Exact exact = op == Unary::Cast  ? value
                    : op == Unary::Abs ? std::max<Exact>(value, -Exact{value})
                                       : std::max<int64_t>(value, 0);
      int fraction = x.fraction_bits();
      if (op ==
          Unary::Sqrt) {  // To 20 bits or more after the point, and one that tells of a remainder.
        const int point = std::max(20, (fraction + 1) / 2);
        const Exact square = exact << (2 * point - fraction);
        auto root = Exact(sqrtl(square)) + 16;
        while (root * root > square) --root;
        exact = 2 * root + (root * root < square ? 1 : 0);
        fraction = point + 1;
      }
      value = narrowed(shifted(exact, fraction - result.fraction_bits(), *output.rounding),
                       *output.type, *output.overflow);
    }
    values.type = *output.type;
    trial.expect(result, values);
  });
}

TEST_CASE("exp, log, sigmoid and tanh are within one unit, or 2^-15, for every input") {
  const auto check = [](Trial& trial, Unary op, const Numbers& values, int iwl,
                        const Output& output) {
    const Tensor x = trial.tensor(values).with_iwl(iwl);
    const Tensor y = elementwise(op, x, output);
    REQUIRE(trial.chain.run().warnings.empty());
    const Numbers got = numbers_of(trial.chain.read(y));
    double worst = 0;
    for (size_t i = 0; i < got.values.size(); ++i) {
      const double in = std::ldexp(double(values.values[i]), -x.fraction_bits());
      const double real = op == Unary::Exp       ? std::exp(in)
                          : op == Unary::Log     ? std::log(std::max(in, 0.0))
                          : op == Unary::Sigmoid ? 1 / (1 + std::exp(-in))
                                                 : std::tanh(in);
      const double wanted = std::clamp(std::ldexp(real, y.fraction_bits()),
                                       double(lowest(y.type())), double(highest(y.type())));
      worst = std::max(worst, std::abs(double(got.values[i]) - wanted));
    }
    CAPTURE(op, values.type, iwl, y.type(), y.fraction_bits());
    CHECK(worst <= std::ldexp(1, std::max(y.fraction_bits() - 15, 0)));
  };
  const std::initializer_list<Unary> functions{Unary::Exp, Unary::Log, Unary::Sigmoid, Unary::Tanh};

  Numbers all{DType::Int16, {65536}};
  std::iota(all.values.begin(), all.values.end(), -32768);
  for (const Unary op : functions) {
    for (const int iwl : {-1, 0, 3, 6, 15}) {
      for (const int output_iwl : {0, 4, 15}) {
        Trial trial(0);
        check(trial, op, all, iwl, {.iwl = output_iwl});
      }
    }
  }
  for_each_trial(70, [&](Trial& trial) {
    const auto narrow_type = [&] {
      return trial.one_of({DType::Int8, DType::UInt8, DType::Int16});
    };
    const Numbers values =
        trial.numbers(narrow_type(), {trial.device.target() == Target::Vtakit ? 200 : 5});
    const auto iwl = int(trial.coin() ? trial.between(-2, 8) : trial.between(-kMaxIwl, kMaxIwl));
    check(trial, trial.one_of(functions), values, iwl, {narrow_type(), int(trial.between(-8, 16))});
  });
}

TEST_CASE("reductions over any axes find the sum, the extremes and their first places") {
  for_each_trial(175, [](Trial& trial) {
    const auto op = Reduction(trial.between(0, 4));
    Numbers x = trial.numbers(trial.any_type_or_int64(),
                              trial.between(0, 9) == 0 ? Shape{2, 1301} : any_shape(trial));
    if (op == Reduction::Sum && x.type == DType::Int64) {
      for (int64_t& value : x.values) value >>= 14;  // Leaves room for the sum.
    }
    const auto rank = std::ssize(x.shape);
    Shape axes;
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (trial.coin()) axes.push_back(trial.coin() ? axis : axis - rank);
    }
    Shape kept = x.shape;
    Shape along = x.shape;
    Shape dropped;
    for (int64_t axis = 0; axis < rank; ++axis) {
      const bool reduced =
          axes.empty() ||
          std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) != 0;
      (reduced ? kept : along)[size_t(axis)] = 1;
      if (!reduced) dropped.push_back(x.shape[size_t(axis)]);
    }
    CAPTURE(op, x.type, x.shape, axes);

    Numbers expected{op == Reduction::Min || op == Reduction::Max ? x.type : DType::Int32, kept};
    const Tensor input =
        op == Reduction::Sum && x.type == DType::Int64 ? trial.tensor(x) : operand(trial, x);
    for_each(kept, [&](const Shape& outer) {
      std::vector<int64_t> line;
      for_each(along, [&](Shape index) {
        std::ranges::transform(index, outer, index.begin(), std::plus());
        line.push_back(x[index]);
      });
      const bool least = op == Reduction::Min || op == Reduction::ArgMin;
      const auto extreme = least ? std::ranges::min_element(line) : std::ranges::max_element(line);
      expected[outer] = op == Reduction::Sum      ? std::reduce(line.begin(), line.end())
                        : op >= Reduction::ArgMin ? extreme - line.begin()
                                                  : *extreme;
    });
    const bool keep = trial.coin();
    if (!keep) expected.shape = dropped;
    const Tensor result = reduce(op, input, axes, keep);
    if (op == Reduction::Sum && size_of(x.type) > 2) expected.type = result.type();
    trial.expect(result, expected);
  });
}

TEST_CASE("equal_count counts") {
  for_each_trial(14, [](Trial& trial) {
    const Numbers a = trial.numbers(DType::Int32, {trial.extent(3000)});
    const Numbers b = trial.numbers(DType::Int32, a.shape);
    const int64_t count = std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0,
                                             std::plus(), std::equal_to());
    trial.expect(equal_count(operand(trial, a), operand(trial, b)), {DType::Int32, {1}, {count}});
  });
}

TEST_CASE("pooling ignores the padding, and the mask marks the first maximum") {
  for_each_trial(70, [](Trial& trial) {
    const auto axes = size_t(trial.between(1, 3));
    const bool same = trial.between(0, 3) == 0;
    Shape size{trial.extent(3), trial.extent(20)};
    Shape out = size;
    Pool pool{.kernel = {}, .pad = {}};
    for (size_t i = 0; i < axes; ++i) {
      const int64_t taps = trial.between(1, 3);
      const int64_t stride = trial.between(1, 3);
      const int64_t inputs =
          std::max(taps, trial.extent(trial.device.target() == Target::Vtakit ? 24 >> axes : 3));
      const int64_t missing = std::max<int64_t>((inputs - 1) / stride * stride + taps - inputs, 0);
      pool.kernel.push_back(taps);
      pool.stride.push_back(stride);
      pool.pad.push_back(same ? missing / 2 : trial.between(0, taps - 1));
      pool.pad_end.push_back(same ? missing - missing / 2 : trial.between(0, taps - 1));
      size.push_back(inputs);
      out.push_back((inputs + pool.pad[i] + pool.pad_end[i] - taps) / stride + 1);
    }
    Numbers x = trial.numbers(trial.any_type_or_int64(), size);
    const auto mask_index = [](Shape output, const Shape& tap) {
      output.insert(output.begin() + 2, tap.begin(), tap.end());
      return output;
    };
    Numbers greatest{x.type, out};
    std::map<Shape, Exact> sums;
    Numbers counts{x.type, out};
    Numbers mask{DType::Int8, mask_index(out, pool.kernel)};
    Shape winner;
    for_each_tap(size, out, pool, [&](const Shape& output, const Shape& tap, const Shape& input) {
      sums[output] += x[input];
      if (counts[output]++ != 0 && x[input] <= greatest[output]) return;
      if (counts[output] > 1) mask[winner] = 0;
      greatest[output] = x[input];
      mask[winner = mask_index(output, tap)] = 1;
    });
    CAPTURE(x.type, size, pool.kernel, pool.stride, pool.pad, pool.pad_end);

    if (same) pool = {.kernel = pool.kernel, .stride = pool.stride, .same = true};
    const Tensor input = operand(trial, x);
    trial.expect(max_pool(input, pool), greatest);
    const auto rounding = Rounding(trial.between(0, 3));
    Numbers averages{x.type, out};
    for_each(out,
             [&](const Shape& i) { averages[i] = int64_t(rounded(sums[i], counts[i], rounding)); });
    trial.expect(average_pool(input, pool, {.rounding = rounding}), averages);
    if (size_of(x.type) > 2) return;
    const auto [pooled, marks] = max_pool_with_argmax(input, pool);
    trial.expect(pooled, greatest);
    trial.expect(marks, mask);
  });
}

TEST_CASE("layout changes move each value to its place, and back") {
  for_each_trial(14, [](Trial& trial) {
    const auto [n, c, h, w] =
        std::array{trial.extent(3), trial.extent(40), trial.extent(5), trial.extent(5)};
    const auto layout = ImageLayout(trial.between(0, 1));
    const bool nhwc = layout == ImageLayout::Nhwc;
    const int64_t c0 = trial.one_of({16, 16, 5});
    Numbers x = trial.numbers(trial.any_type(), nhwc ? Shape{n, h, w, c} : Shape{n, c, h, w});
    Numbers five{x.type, {n, (c + c0 - 1) / c0, h, w, c0}};
    for_each({n, c, h, w}, [&](const Shape& i) {
      five[{i[0], i[1] / c0, i[2], i[3], i[1] % c0}] = x[nhwc ? Shape{i[0], i[2], i[3], i[1]} : i];
    });
    const Tensor blocked = to_nc1hwc0(operand(trial, x), layout, c0);
    trial.expect(blocked, five);
    const Tensor back = from_nc1hwc0(elementwise(Unary::Cast, blocked), c, layout);
    trial.expect(back, x);
    x.shape = {n * c * h * w};
    trial.expect(elementwise(Unary::Cast,
                             squeeze(reshape(elementwise(Unary::Cast, back), {1, -1, 1}), {0, -1})),
                 x);
  });
}

}  // namespace vtakit::ops::test
