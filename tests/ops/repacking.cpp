// Results that stay on the device although they are wanted in another layout.

#include <numeric>

#include "trial.hpp"

namespace vtakit::ops::test {
namespace {

// The values as a result of the device, with its last axis in the lanes where they are bytes.
Tensor made_on_device(Trial& trial, const Numbers& values) {
  const int64_t columns = values.shape.back();
  if (values.type != DType::Int8 || values.shape.size() < 2 || trial.coin()) {
    return elementwise(Unary::Cast, trial.tensor(values));
  }
  Numbers identity{DType::Int8, {columns, columns}};
  for (int64_t i = 0; i < columns; ++i) identity[{i, i}] = 1;
  return matmul(trial.tensor(values), trial.tensor(identity), {.output = {DType::Int8}});
}

// Of [groups, rows, depth] and [groups, depth, columns], each less its zero point.
Numbers centred_product(Numbers a, int64_t a_zero, Numbers b, int64_t b_zero, DType type) {
  Numbers sums{type, {a.shape[0], a.shape[1], b.shape[2]}};
  for_each(joined(sums.shape, {a.shape[2]}), [&](const Shape& i) {
    sums[{i[0], i[1], i[2]}] += (a[{i[0], i[1], i[3]}] - a_zero) * (b[{i[0], i[3], i[2]}] - b_zero);
  });
  return sums;
}

Numbers with_axes(Numbers x, const Shape& axes) {
  Shape shape;
  for (const int64_t axis : axes) shape.push_back(x.shape[size_t(axis)]);
  Numbers result{x.type, shape};
  for_each(shape, [&](const Shape& to) {
    Shape from(to.size());
    for (size_t i = 0; i < to.size(); ++i) from[size_t(axes[i])] = to[i];
    result[to] = x[from];
  });
  return result;
}

void expect_one_launch_if_batch_is_1(Trial& trial) {
  if (trial.device.config().batch() == 1) CHECK(trial.chain.programs().size() == 1);
}

}  // namespace

TEST_CASE("a result is reshaped and transposed in any way on the device") {
  for_each_trial(140, [](Trial& trial) {
    Shape shape(size_t(trial.between(2, 4)));
    for (int64_t& extent : shape) extent = trial.extent(shape.size() > 3 ? 7 : 20);
    const DType type = trial.coin() ? DType::Int8 : trial.any_type_or_int64();
    Numbers values = trial.numbers(type, shape);
    const Tensor x = made_on_device(trial, values);

    if (trial.coin()) std::ranges::shuffle(values.shape, trial.random);
    Shape axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::shuffle(axes, trial.random);
    CAPTURE(shape, values.shape, axes, type);
    Numbers expected = with_axes(values, axes);
    if (trial.coin()) std::ranges::shuffle(expected.shape, trial.random);
    const Tensor moved = reshape(transpose(reshape(x, values.shape), axes), expected.shape);

    // An addition takes the layout of its first operand, and so has the second repacked.
    const Tensor zeros = made_on_device(trial, {DType::Int8, expected.shape});
    trial.expect(elementwise(Binary::Add, zeros, moved, {type}), expected);
    expect_one_launch_if_batch_is_1(trial);
  });
}

TEST_CASE("two results multiply, each with a zero point") {
  for_each_trial(140, [](Trial& trial) {
    const auto operand_type = [&] {
      return trial.one_of({DType::Int8, DType::Int8, DType::UInt8, DType::UInt8, DType::Int16});
    };
    const auto zero_point = [&](const Numbers& x) {
      return int32_t(x.type == DType::Int16 || trial.between(0, 3) == 0
                         ? 0
                         : trial.numbers(x.type, {1}).values[0]);
    };
    const int64_t groups = trial.between(1, 3);
    const int64_t depth = trial.extent(40);
    const Numbers a = trial.numbers(operand_type(), {groups, trial.extent(35), depth});
    const Numbers b = trial.numbers(operand_type(), {groups, depth, trial.extent(35)});
    const int32_t a_zero = zero_point(a);
    const int32_t b_zero = zero_point(b);
    const auto flips = Transpose(trial.between(0, 3));
    CAPTURE(a.shape, a.type, a_zero, b.shape, b.type, b_zero, flips);
    const auto operand = [&](const Numbers& x, Transpose own) {
      const bool is_flipped = flips == own || flips == Transpose::Both;
      const Numbers stored = is_flipped ? with_axes(x, {0, 2, 1}) : x;
      return trial.between(0, 3) == 0 ? trial.tensor(stored) : made_on_device(trial, stored);
    };
    const Tensor rows = operand(a, Transpose::A);
    const Tensor sums =
        matmul(rows, operand(b, Transpose::B), {.zero_point = a_zero}, flips, b_zero);
    trial.expect(sums, centred_product(a, a_zero, b, b_zero, sums.type()));
    expect_one_launch_if_batch_is_1(trial);
  });
}

TEST_CASE("zero points on both sides cost a product little") {
  const auto cycles = [](int32_t zero_point) {
    Chain chain(Design{});
    const Tensor x = elementwise(Unary::Cast, chain.input(DType::Int8, {256, 256}));
    const Tensor sums = matmul(x, x, {.zero_point = zero_point}, Transpose::B, zero_point);
    return double(chain.estimate().cycles());
  };
  CHECK(cycles(5) < 1.5 * cycles(0));
}

TEST_CASE("weights that take turns in one stretch of memory are each loaded") {
  Trial trial(0);
  const Numbers a = trial.numbers(DType::Int8, {1, 16, 16});
  Numbers expected = a;
  Tensor y = trial.tensor(a);
  for (int layer = 0; layer < 6; ++layer) {
    y = matmul(trial.tensor(a), y, {.output = {.type = DType::Int8, .overflow = Overflow::Wrap}});
    expected = centred_product(a, 0, expected, 0, DType::Int8);
    for (int64_t& value : expected.values) value = int8_t(value);
  }
  trial.expect(y, expected);
}

TEST_CASE("a result serves as a bias") {
  for_each_trial(28, [](Trial& trial) {
    const Shape shape{1, trial.extent(20), trial.extent(40)};
    const Numbers a = trial.numbers(DType::Int8, {1, shape[1], 3});
    const Numbers b = trial.numbers(DType::Int8, {1, 3, shape[2]});
    Numbers bias =
        trial.numbers(DType::Int32, {trial.coin() ? 1 : shape[1], trial.coin() ? 1 : shape[2]});
    Numbers expected = centred_product(a, 0, b, 0, DType::Int64);
    for_each(shape, [&](const Shape& i) { expected[i] += bias[i]; });
    const Tensor words = made_on_device(trial, bias);
    trial.expect(
        matmul(trial.tensor(a), trial.tensor(b), {.output = {DType::Int64}, .bias = words}),
        expected);
    expect_one_launch_if_batch_is_1(trial);
  });
}

}  // namespace vtakit::ops::test
