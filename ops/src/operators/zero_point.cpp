#include "operators/zero_point.hpp"

#include <map>
#include <numeric>

namespace vtakit::ops {
namespace {

// The outputs along an axis, sorted by which taps they meet.
struct Zones {
  explicit Zones(const Axis& axis) {
    std::vector<Shape> taps_met(size_t(axis.outputs));
    for (const Axis::Meeting& meeting : axis.meetings({0, axis.outputs}, {0, axis.taps})) {
      for (int64_t i = 0; i < meeting.count; ++i) {
        taps_met[size_t(meeting.output + i * axis.period())].push_back(meeting.tap);
      }
    }
    std::map<Shape, int64_t> numbers;
    for (Shape& met : taps_met) {
      std::ranges::sort(met);
      const auto [entry, is_new] = numbers.try_emplace(met, std::ssize(taps));
      if (is_new) taps.push_back(met);
      of_output.push_back(entry->second);
    }
  }

  int64_t middle() const { return of_output[of_output.size() / 2]; }

  std::vector<int64_t> of_output;
  std::vector<Shape> taps;  // Of each zone.
};

// [groups, columns, taps...]. Groups down a diagonal count among the columns, as in the result.
Array sums_over_depth(const Array& weights, const Product::Form& form) {
  const View all(weights.bytes().data(), DType::Int8, form.shape);
  Shape extents;
  Shape strides;
  const auto add_axis = [&](size_t axis) {
    extents.push_back(all.shape[axis]);
    strides.push_back(all.strides[axis]);
  };
  for (const Role role : {Role::Group, Role::Diagonal, Role::Column}) {
    if (form.axis_of(role) < form.roles.size()) add_axis(form.axis_of(role));
  }
  for (size_t axis = form.roles.size(); axis < form.shape.size(); ++axis) add_axis(axis);
  Array sums(DType::Int32, extents);
  add_axis(form.axis_of(Role::Depth));

  const Array ordered(View(all.data, DType::Int8, extents, strides));
  const int8_t* next = ordered.values<int8_t>().data();
  for (int32_t& sum : sums.values<int32_t>()) {
    sum = std::accumulate(next, next + extents.back(), 0);
    next += extents.back();
  }
  return sums;
}

// From [outer, taps, inner] to [outer, zones, inner].
std::vector<int32_t> sums_over_zones(const std::vector<int32_t>& sums, const Axis& axis,
                                     const Zones& zones, int64_t inner) {
  std::vector<int32_t> result;
  for (int64_t outer = 0; outer < std::ssize(sums); outer += axis.taps * inner) {
    for (const Shape& taps : zones.taps) {
      for (int64_t i = 0; i < inner; ++i) {
        result.push_back(0);
        for (const int64_t tap : taps) result.back() += sums[size_t(outer + tap * inner + i)];
      }
    }
  }
  return result;
}

}  // namespace

std::optional<ZeroPointWords> zero_point_words(const Product& product,
                                               const std::vector<Axis>& axes, int32_t offset) {
  Graph& graph = Graph::of(product.input);
  const int64_t largest_sum = product.terms * (128 + std::abs(offset)) * 128;
  const std::vector<Zones> zones(axes.begin(), axes.end());
  int64_t all_zones = 1;
  for (const Zones& along : zones) all_zones *= std::ssize(along.taps);
  const int64_t most_zones = graph.hardware().depth(Memory::Acc) / 8;
  if (largest_sum > INT32_MAX || all_zones > most_zones) return std::nullopt;
  const std::optional<Array> weights = graph.constant_values(product.weights);
  if (!weights) return std::nullopt;
  graph.freeze(product.weights);

  const Array by_tap = sums_over_depth(*weights, product.weight_form);
  std::vector<int32_t> words(by_tap.values<int32_t>().begin(), by_tap.values<int32_t>().end());
  const Product::Form& form = product.result_form;
  Shape shape = form.shape;
  shape[form.axis_of(Role::Row)] = 1;
  if (!form.blocks_are_groups) shape[form.axis_of(Role::Group)] = by_tap.shape()[0];
  ZeroPointSums sums{.zones = {{{0}, {0}, {0}}}, .zone_counts = {1, 1, 1}};
  std::array<int64_t, 3> middle_zone{};
  int64_t middle = 0;  // That zone, counted through all.
  int64_t inner = 1;
  for (size_t i = zones.size(); i-- > 0;) {
    words = sums_over_zones(words, axes[i], zones[i], inner);
    const auto count = std::ssize(zones[i].taps);
    const size_t slot = sums.zones.size() - zones.size() + i;
    sums.zones.at(slot) = zones[i].of_output;
    sums.zone_counts.at(slot) = count;
    shape[form.roles.size() + i] = count;
    middle_zone.at(slot) = zones[i].middle();
    middle += inner * zones[i].middle();
    inner *= count;
  }
  words.resize(size_t(count_values(shape)));  // Without the channels that only fill a last block.
  for (int32_t& word : words) word *= offset;

  ZeroPointWords made{.sums = std::move(sums), .largest_sum = largest_sum};
  if (std::ssize(words) == product.result[product.channel_axis] * all_zones) {
    made.sums.plain_zone = middle_zone;
    for (auto channel = words.begin(); channel != words.end(); channel += all_zones) {
      const auto usual = int32_t(made.usual.emplace_back(channel[middle]));
      std::for_each_n(channel, all_zones, [&](int32_t& word) { word -= usual; });
    }
  }
  if (made.usual.empty() || all_zones > 1) made.words = Array({words, shape});
  return made;
}

}  // namespace vtakit::ops
