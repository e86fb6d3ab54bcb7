// Operators that copy slices: Concat, Split, Slice, Gather, Pad and nearest Resize.

#include <numeric>

#include "operators/folding.hpp"
#include "operators/reshaping.hpp"
#include "operators/selection.hpp"

namespace vtakit::onnx {
namespace {

using Parts = std::vector<ops::Tensor>;

// For some axes, the index in the operand of each index in the result.
using Picks = std::map<size_t, Shape>;

Shape counting(int64_t first, int64_t count, int64_t step = 1) {
  Shape indices;
  for (int64_t i = 0; i < count; ++i) indices.push_back(first + i * step);
  return indices;
}

// Picks from the first operand.
Value picked(Call& call, Picks picks) {
  Shape shape = call.shape(0);
  std::erase_if(picks, [&](const auto& along) {
    const auto& [axis, indices] = along;
    return std::ssize(indices) == shape[axis] && indices == counting(0, shape[axis]);
  });
  if (picks.empty()) return call.value(0);
  // The axes are taken one after the other, so each shape on the way must be within the limits.
  for (const auto& [axis, indices] : picks) {
    shape[axis] = std::ssize(indices);
    call.is_constant(0) ? require_room_for_constant(call, shape) : require_within_limits(shape);
  }
  if (call.is_constant(0)) {
    Constant x = call.constant(0, "input");
    for (const auto& [axis, indices] : picks) x = x.taken(indices, axis);
    return x;
  }
  Activation& x = call.activation(0);
  call.builder.store(x);
  const Axes order = x.arrangement.device_order();
  const auto take = [picks, places = inverse(order)](const Parts& parts, int64_t) {
    ops::Tensor tensor = parts[0];
    for (const auto& [axis, indices] : picks) {
      tensor = ops::take(tensor, indices, int64_t(places[axis]));
    }
    return tensor;
  };
  return select_from(call, {x}, {order, shape, 0, take});
}

Constant joined_constants(const Call& call, const Shape& shape, size_t axis) {
  require_room_for_constant(call, shape);
  const int64_t inner = stride_of(shape, axis);
  std::vector<std::pair<const Constant*, int64_t>> sources;  // Of each index along the axis.
  for (size_t i = 0; i < call.count() && volume(shape) != 0; ++i) {
    const Constant& part = call.constant(i, "input");
    for (int64_t index = 0; index < part.shape()[axis]; ++index) sources.emplace_back(&part, index);
  }
  const auto read_with = [&](auto read) {
    return Constant::generate(call.type(0), shape, [&](int64_t i) {
      const auto [part, index] = sources[size_t(i / inner % shape[axis])];
      const int64_t outer = i / inner / shape[axis];
      return (part->*read)((outer * part->shape()[axis] + index) * inner + i % inner);
    });
  };
  return is_integer(call.type(0)) ? read_with(&Constant::integer) : read_with(&Constant::real);
}

void concat(Call& call) {
  if (!call.node.has("axis")) refuse("it has no axis");
  const Shape& first = call.shape(0);
  const size_t axis = axis_within(call.node.integer("axis", 0), first.size());
  Shape shape = with_extent(first, axis, 0);
  for (size_t i = 0; i < call.count(); ++i) {
    const Shape& part = call.shape(i);
    if (part.size() != first.size() || with_extent(part, axis, first[axis]) != first ||
        call.type(i) != call.type(0)) {
      refuse("it cannot join {} {} and {} {} along axis {}", name(call.type(0)),
             ops::to_string(first), name(call.type(i)), ops::to_string(part), axis);
    }
    shape[axis] += part[axis];
  }
  if (call.has_only_constants()) return call.give(joined_constants(call, shape, axis));

  std::vector<Activation> parts;
  for (size_t i = 0; i < call.count(); ++i) {
    if (call.shape(i)[axis] != 0) parts.push_back(call.activation(i));
  }
  // What the device has made keeps its order, since the host can pack the rest in any.
  const auto is_made = [](const Activation& part) { return part.lanes != Lanes::Any; };
  const Axes order = std::ranges::max(parts, {}, is_made).arrangement.device_order();
  const auto join = [along = int64_t(inverse(order)[axis])](const Parts& tensors, int64_t) {
    return ops::concat(tensors, along);
  };
  call.give(select_from(call, parts, {order, shape, 0, join}));
}

void split(Call& call) {
  const Shape& shape = call.shape(0);
  const size_t axis = axis_within(call.node.integer("axis", 0), shape.size());
  const int64_t count = std::ssize(call.node.outputs);
  const int64_t even = (shape[axis] + count - 1) / count;
  Shape lengths(size_t(count), even);
  lengths.back() = shape[axis] - even * (count - 1);
  if (call.has(1)) lengths = call.constant(1, "lengths").integers();

  const auto fits = [&](int64_t length) { return length >= 0 && length <= shape[axis]; };
  if (std::ssize(lengths) != count || !std::ranges::all_of(lengths, fits) ||
      std::reduce(lengths.begin(), lengths.end()) != shape[axis]) {
    refuse("it cannot split {} into its {} outputs", shape[axis], count);
  }
  int64_t start = 0;
  for (size_t i = 0; i < lengths.size(); start += lengths[i++]) {
    call.give(call.wants(i) ? picked(call, {{axis, counting(start, lengths[i])}}) : Unknown{});
  }
}

Shape sliced_indices(int64_t extent, int64_t start, int64_t end, int64_t step) {
  if (step == 0) refuse("it has a step of 0");
  if (extent == 0) return {};
  step = std::clamp(step, -extent, extent);
  const auto from_start = [&](int64_t index) { return index < 0 ? index + extent : index; };
  const int64_t backwards = step < 0 ? 1 : 0;
  start = std::clamp<int64_t>(from_start(start), 0, extent - backwards);
  end = std::clamp(from_start(end), -backwards, extent - backwards);
  return counting(start, (end - start + step + (step < 0 ? 1 : -1)) / step, step);
}

void slice(Call& call) {
  const Shape starts = call.constant(1, "starts").integers();
  const Shape ends = call.constant(2, "ends").integers();
  const Shape named =
      call.has(3) ? call.constant(3, "axes").integers() : counting(0, std::ssize(starts));
  const Shape steps = call.has(4) ? call.constant(4, "steps").integers() : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || named.size() != starts.size() ||
      steps.size() != starts.size()) {
    refuse("its starts, ends, axes and steps differ in number");
  }
  const Shape& shape = call.shape(0);
  const Axes axes = axes_within(named, shape.size());
  Picks picks;
  for (size_t i = 0; i < axes.size(); ++i) {
    picks[axes[i]] = sliced_indices(shape[axes[i]], starts[i], ends[i], steps[i]);
  }
  call.give(picked(call, picks));
}

void gather(Call& call) {
  const Constant& given = call.constant(1, "indices");
  Shape shape = call.shape(0);
  const size_t axis = axis_within(call.node.integer("axis", 0), shape.size());
  Shape indices = given.integers();
  for (int64_t& index : indices) {
    if (index < -shape[axis] || index >= shape[axis]) {
      refuse("there is no index {} among {}", index, shape[axis]);
    }
    if (index < 0) index += shape[axis];
  }
  shape.insert(shape.erase(shape.begin() + ptrdiff_t(axis)), given.shape().begin(),
               given.shape().end());
  call.give(reshaped(picked(call, {{axis, indices}}), shape));
}

// ---- Pad ----

// The index that a position outside an axis takes its value from.
int64_t padding_source(std::string_view mode, int64_t position, int64_t extent) {
  const auto modulo = [&](int64_t period) { return (position % period + period) % period; };
  if (mode == "edge" || extent == 1) return std::clamp<int64_t>(position, 0, extent - 1);
  if (mode == "wrap") return modulo(extent);
  const int64_t period = 2 * (extent - 1);
  return std::min(modulo(period), period - modulo(period));
}

void pad(Call& call) {
  const std::string mode = call.node.text("mode", "constant");
  if (mode != "constant" && mode != "edge" && mode != "reflect" && mode != "wrap") {
    refuse("its mode is '{}'", mode);
  }
  const Shape pads = call.constant(1, "pads").integers();
  const double fill = call.has(2) ? call.number(2, "value") : 0;
  const Shape from = call.shape(0);
  require_within_limits(from);
  const Axes axes = call.has(3) ? axes_within(call.constant(3, "axes").integers(), from.size())
                                : in_sequence(from.size());
  const auto is_allowed = [](int64_t count) {
    return count >= -kLongestAxis && count <= kLongestAxis;
  };
  if (pads.size() != 2 * axes.size() || !std::ranges::all_of(pads, is_allowed)) {
    refuse("its pads must be {0} numbers from -{1} to {1}", 2 * axes.size(), kLongestAxis);
  }
  Shape before(from.size());
  Shape after(from.size());
  Shape shape = from;
  Picks kept;  // Negative pads crop first.
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = axes[i];
    before[axis] = std::max<int64_t>(pads[i], 0);
    after[axis] = std::max<int64_t>(pads[axes.size() + i], 0);
    shape[axis] += pads[i] + pads[axes.size() + i];
    kept[axis] = counting(before[axis] - pads[i], shape[axis] - before[axis] - after[axis]);
    if (kept[axis].empty()) refuse("its pads leave nothing of axis {}", axis);
  }

  if (mode != "constant") {
    Picks picks;
    for (const auto& [axis, indices] : kept) {
      picks[axis] = counting(-before[axis], shape[axis]);
      for (int64_t& index : picks[axis])
        index = indices[size_t(padding_source(mode, index, std::ssize(indices)))];
    }
    return call.give(picked(call, picks));
  }
  const bool crops = std::ranges::any_of(pads, [](int64_t count) { return count < 0; });
  if (crops && call.is_constant(0)) refuse("it crops a constant");
  const Activation x = crops ? std::get<Activation>(picked(call, kept)) : call.activation(0);
  const Axes order = x.arrangement.device_order();
  const auto frame = [before, after, order](const Parts& parts, int64_t integer) {
    return ops::pad(parts[0], permuted(before, order), permuted(after, order), integer);
  };
  call.give(select_from(call, {x}, {order, shape, fill, frame}));
}

// ---- Resize ----

// Where an output lies among the inputs. It is in float32, as ONNX Runtime has it, since a position
// halfway between two inputs could otherwise go the other way.
float resized_position(std::string_view mode, float output, float scale, float inputs,
                       float outputs) {
  const float centred = (output + 0.5F) / scale - 0.5F;
  if (mode == "half_pixel") return centred;
  if (mode == "pytorch_half_pixel") return outputs > 1 ? centred : 0;
  if (mode == "half_pixel_symmetric")
    return inputs / 2 * (1 - outputs / (scale * inputs)) + centred;
  if (mode == "asymmetric") return output / scale;
  if (mode == "align_corners") return outputs > 1 ? output * (inputs - 1) / (outputs - 1) : 0;
  refuse("its coordinate_transformation_mode '{}' is not supported", mode);
}

float nearest_input(std::string_view mode, float position) {
  if (mode == "round_prefer_floor") return std::ceil(position - 0.5F);
  if (mode == "round_prefer_ceil") return std::floor(position + 0.5F);
  if (mode == "floor") return std::floor(position);
  if (mode == "ceil") return std::ceil(position);
  refuse("its nearest_mode is '{}'", mode);
}

void resize(Call& call) {
  const Node& node = call.node;
  if (const std::string mode = node.text("mode", "nearest"); mode != "nearest") {
    refuse("its mode is '{}'; only 'nearest' is supported", mode);
  }
  if (node.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
    refuse("a keep_aspect_ratio_policy is not supported");
  }
  const std::string coordinates = node.text("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = node.text("nearest_mode", "round_prefer_floor");
  const bool has_sizes = call.has(3) && call.constant(3, "sizes").size() != 0;
  const std::vector<double> given = call.constant(has_sizes ? 3 : 2, "scales").reals();
  const Shape& shape = call.shape(0);
  require_within_limits(shape);
  const Axes axes = node.has("axes") ? axes_within(node.integers("axes"), shape.size())
                                     : in_sequence(shape.size());
  if (given.size() != axes.size())
    refuse("it has {} scales for {} axes", given.size(), axes.size());

  Picks picks;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto inputs = float(shape[axes[i]]);
    const float outputs = std::floor(has_sizes ? float(given[i]) : inputs * float(given[i]));
    if (!(outputs >= 1 && outputs <= kLongestAxis)) refuse("it makes an axis of {}", outputs);
    const float scale = has_sizes ? outputs / inputs : float(given[i]);
    picks[axes[i]] = counting(0, int64_t(outputs));
    for (int64_t& index : picks[axes[i]]) {
      const float position = resized_position(coordinates, float(index), scale, inputs, outputs);
      index = int64_t(std::clamp(nearest_input(rounding, position), 0.0F, inputs - 1));
    }
  }
  call.give(picked(call, picks));
}

}  // namespace

OperatorTable selecting_operators() {
  return {{"Concat", concat}, {"Split", split}, {"Slice", slice},
          {"Gather", gather}, {"Pad", pad},     {"Resize", resize}};
}

}  // namespace vtakit::onnx
