#include "trial.hpp"

namespace vtakit::ops::test {
namespace {

Shape gather_shape(Trial& trial) {
  Shape shape(size_t(trial.between(1, 4)));
  for (int64_t& extent : shape) extent = trial.extent(shape.size() > 2 ? 17 : 70);
  if (shape.size() > 1 && trial.coin()) shape[0] = 1;
  return shape;
}

// As often as not a result of the device, which may then be read or written in place.
Tensor gather_operand(Trial& trial, const Numbers& values) {
  return trial.coin() ? trial.tensor(values) : elementwise(Unary::Cast, trial.tensor(values));
}

void expect_gathered(Trial& trial, Tensor result, const Numbers& expected) {
  if (trial.coin()) result = elementwise(Unary::Cast, result);
  trial.expect(result, expected);
}

Numbers taken(Numbers x, const Shape& indices, size_t axis) {
  Shape shape = x.shape;
  shape[axis] = std::ssize(indices);
  Numbers result{x.type, shape};
  for_each(shape, [&](const Shape& to) {
    Shape from = to;
    from[axis] = indices[size_t(to[axis])];
    result[to] = x[from];
  });
  return result;
}

}  // namespace

TEST_CASE("concat joins any tensors along any axis") {
  for_each_trial(70, [](Trial& trial) {
    Shape shape = gather_shape(trial);
    const auto axis = size_t(trial.between(0, std::ssize(shape) - 1));
    const DType type = trial.any_type_or_int64();
    std::vector<Numbers> parts;
    std::vector<Tensor> tensors;
    int64_t total = 0;
    for (int64_t left = trial.between(2, 3); left > 0; --left) {
      total += shape[axis] = trial.coin() ? 16 : trial.extent(33);
      tensors.push_back(gather_operand(trial, parts.emplace_back(trial.numbers(type, shape))));
    }
    shape[axis] = total;
    CAPTURE(shape, axis, type);
    Numbers expected{type, shape};
    for_each(shape, [&](const Shape& to) {
      Shape from = to;
      auto part = parts.begin();
      while (from[axis] >= part->shape[axis]) from[axis] -= part++->shape[axis];
      expected[to] = (*part)[from];
    });
    Tensor whole = concat(std::exchange(tensors, {}), int64_t(axis));
    expect_gathered(trial, std::move(whole), expected);
  });
}

TEST_CASE("slice and take pick any indices along any axis") {
  for_each_trial(105, [](Trial& trial) {
    const Numbers x = trial.numbers(trial.any_type(), gather_shape(trial));
    const auto axis = size_t(trial.between(0, std::ssize(x.shape) - 1));
    const int64_t extent = x.shape[axis];
    const int64_t start = trial.coin() ? (extent - 1) / 16 * 16 : trial.between(0, extent - 1);
    const int64_t step = trial.one_of({1, 1, 2, 3, -1, 0});
    Shape indices;
    for (int64_t i = start; step != 0 && i >= 0 && i < extent; i += step) indices.push_back(i);
    const bool repeats = trial.coin();
    for (int64_t i = 0; step == 0 && i < 2 * extent; ++i) {
      indices.push_back(repeats ? i / 2 : trial.between(0, extent - 1));
    }
    CAPTURE(x.shape, axis, indices);
    Tensor result = gather_operand(trial, x);
    result = step == 0 ? take(result, indices, int64_t(axis))
                       : slice(result, int64_t(axis), start, step * 1000, step);
    expect_gathered(trial, std::move(result), taken(x, indices, axis));
  });
}

TEST_CASE("pad frames a tensor with any value") {
  for_each_trial(35, [](Trial& trial) {
    Numbers x = trial.numbers(trial.any_type(), gather_shape(trial));
    const int64_t fill = trial.numbers(x.type, {}).values[0];
    Shape before;
    Shape after;
    Shape shape;
    for (const int64_t extent : x.shape) {
      before.push_back(trial.one_of({0, 0, 1, 3}));
      after.push_back(trial.one_of({0, 0, 2}));
      shape.push_back(before.back() + extent + after.back());
    }
    Numbers expected{x.type, shape};
    std::ranges::fill(expected.values, fill);
    for_each(x.shape, [&](const Shape& from) {
      Shape to = from;
      std::ranges::transform(from, before, to.begin(), std::plus());
      expected[to] = x[from];
    });
    trial.expect(pad(gather_operand(trial, x), before, after, fill), expected);
  });
}

}  // namespace vtakit::ops::test
