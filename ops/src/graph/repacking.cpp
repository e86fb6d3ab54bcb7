// From one layout to another, in up to four stages. To see [5, Column 48] as weights
// [Column 5, 2, Row 24], for example, the device
//
//     splits the lanes, so that each 24 begin an element       [5, 2, Column 24]
//     transposes, by way of weights                            [Column 5, 2, 24]
//     would join lanes, if the wanted columns were several axes
//     and writes the weights                                   [Column 5, 2, Row 24]

#include "graph/repacking.hpp"

#include <set>

namespace vtakit::ops {
namespace {

// An axis, as the strides among a tensor's values that it spans.
struct StrideSpan {
  int64_t least = 1;
  int64_t end = 1;
};

StrideSpan strides_of(const Layout& layout, std::optional<size_t> axis) {
  if (!axis) return {};
  const int64_t stride = Grid::row_major(extents_of(layout.shape)).stride[*axis];
  return {stride, stride * layout.shape[*axis]};
}

// A shape whose axes are so fine that each blocked axis of two layouts is one or more of them. A
// last axis of 1 stands in for one that a layout does not block.
class CommonShape {
 public:
  CommonShape(const Layout& a, const Layout& b, const Config& config)
      : has_rows_(config.batch() > 1) {
    std::set<int64_t, std::greater<>> cuts{1, count_values(a.shape)};
    for (const Layout* layout : {&a, &b}) {
      for (const StrideSpan& span : {rows_of(*layout), columns_of(*layout)}) {
        if (span.least != span.end) cuts.insert({span.least, span.end});
      }
    }
    strides_.assign(std::next(cuts.begin()), cuts.end());
    int64_t outer = *cuts.begin();
    for (const int64_t stride : strides_) shape_.push_back(std::exchange(outer, stride) / stride);
    shape_.push_back(1);
  }

  // It does not for [6, Column 4] and [4, Column 6].
  bool exists(const Layout& of) const {
    return shape_.size() < kMaxRank && count_values(shape_) == count_values(of.shape);
  }

  // With only the innermost axis of each blocked one blocked.
  Layout split(const Layout& layout) const {
    return {Memory::Inp, shape_, {innermost(rows_of(layout)), innermost(columns_of(layout))}};
  }

  // The same, but with all of the columns in that axis again.
  Layout joined(const Layout& layout) const {
    Layout whole = split(layout);
    const StrideSpan columns = columns_of(layout);
    for (size_t axis = 0; axis < strides_.size(); ++axis) {
      if (strides_[axis] <= columns.least || strides_[axis] >= columns.end) continue;
      whole.shape[innermost(columns)] *= std::exchange(whole.shape[axis], 1);
    }
    return whole;
  }

 private:
  StrideSpan rows_of(const Layout& layout) const {
    return has_rows_ ? strides_of(layout, layout.blocking.row) : StrideSpan{};
  }
  static StrideSpan columns_of(const Layout& layout) {
    return strides_of(layout, layout.blocking.column);
  }
  size_t innermost(const StrideSpan& span) const {
    if (span.least == span.end) return strides_.size();
    return size_t(std::ranges::find(strides_, span.least) - strides_.begin());
  }

  bool has_rows_;
  Shape shape_;
  Shape strides_;  // Of each axis but the last.
};

class RepackingPlan {
 public:
  struct Step {
    Node node;      // Its ports have no values yet.
    Layout result;  // It has the elements of the node's, and the values of the tensor.
  };

  explicit RepackingPlan(const Hardware& hardware)
      : hardware_(hardware), config_(hardware.config()) {}

  // Says whether there is a way.
  bool add_steps(const Layout& from, const Layout& to, DType type) {
    if (to.memory > Memory::Acc || to.diagonal || (to.repeats && to.memory != Memory::Acc))
      return false;
    if (to.memory != Memory::Inp && to.shape.size() >= kMaxRank) return false;
    if (to.memory == Memory::Wgt && config_.batch() > config_.block()) return false;
    if (to.memory == Memory::Acc && (config_.batch() > 1 || type != DType::Int32)) return false;

    const Layout as_inputs{Memory::Inp, to.shape, to.blocking};
    if (!move_lanes(from, as_inputs)) return false;
    if (to.memory != Memory::Inp) add_repack(as_inputs, to);
    return true;
  }

  std::vector<Step> steps;

 private:
  bool move_lanes(const Layout& from, const Layout& to) {
    if (are_alike(from, to, config_)) return true;
    const CommonShape common(from, to, config_);
    if (!common.exists(from)) {
      const Layout flat{Memory::Inp, {count_values(from.shape)}, {.column = 0}};
      return config_.batch() == 1 && move_lanes(from, flat) && move_lanes(flat, to);
    }
    // GEMM can move values among columns, but not among rows.
    if (!are_alike(from, common.joined(from), config_)) return false;
    if (!are_alike(to, common.joined(to), config_)) return false;

    regroup_lanes(common.joined(from), common.split(from), /*splits=*/true);
    if (!transpose(common.split(from), common.split(to))) return false;
    regroup_lanes(common.joined(to), common.split(to), /*splits=*/false);
    return true;
  }

  // Either way this is a gather, which puts in or leaves out the spare lanes after each group.
  void regroup_lanes(const Layout& joined, const Layout& split, bool splits) {
    if (are_alike(joined, split, config_)) return;
    const size_t axis = split.blocking.column.value_or(0);
    const int64_t length = split.shape[axis];
    const int64_t groups = joined.shape[axis] / length;
    const int64_t padded_length = ceil_div(length, config_.block()) * config_.block();
    Layout padded = joined;
    padded.shape[axis] = groups * padded_length;

    GatherOp gather{.axis = axis};
    for (int64_t group = 0; group < groups; ++group) {
      gather.picks.push_back({.first = group * (splits ? length : padded_length), .count = length});
      if (!splits) continue;
      gather.picks.push_back(
          {.first = (group + 1) * length - 1, .count = padded_length - length, .step = 0});
    }
    steps.push_back({{std::move(gather),
                      {{.layout = splits ? joined : padded}},
                      {{.layout = splits ? padded : joined}}},
                     splits ? split : joined});
  }

  bool transpose(Layout from, Layout to) {
    if (are_alike(from, to, config_)) return true;
    if (config_.batch() == 1) {  // Any axis may then be called the rows.
      from.blocking.row = to.blocking.column;
      to.blocking.row = from.blocking.column;
    }
    if (from.blocking.row != to.blocking.column || from.blocking.column != to.blocking.row) {
      return false;
    }
    const int64_t parts = config_.block() / config_.batch();
    if (parts == 0 || parts > hardware_.depth(Memory::Inp)) return false;
    const Layout weights{Memory::Wgt, from.shape, from.blocking};
    add_repack(from, weights);
    add_repack(weights, to);
    return true;
  }

  void add_repack(const Layout& from, const Layout& to) {
    steps.push_back({{RepackOp{}, {{.layout = from}}, {{.layout = to}}}, to});
  }

  const Hardware& hardware_;
  const Config& config_;
};

}  // namespace

std::vector<Node> spell_out_repacking(Graph& graph, ValueId result, const Layout& wanted) {
  const Config& config = graph.config();
  const DType type = graph.values[result].type;
  const Shape shape = graph.values[result].shape;
  const Layout own = graph.values[result].layouts[0];
  RepackingPlan plan(graph.hardware());
  if (!plan.add_steps(own, wanted, type)) return {};

  // Short axes leave most lanes spare. A large tensor that would swell so is better off on the
  // host.
  constexpr int64_t kMostGrowth = 8;
  constexpr int64_t kFewBytes = 1 << 17;
  const auto bytes = [&](const Layout& layout) {
    return Stored(layout, type, config).bytes(config);
  };
  const int64_t most_bytes = kMostGrowth * std::max({bytes(own), bytes(wanted), kFewBytes});
  const auto is_too_large = [&](const auto& step) { return bytes(step.result) > most_bytes; };
  if (std::ranges::any_of(plan.steps, is_too_large)) return {};

  std::vector<Node> nodes;
  for (auto& [node, layout] : plan.steps) {
    node.inputs[0].value = result;
    node.outputs[0].value = result = graph.values.size();
    graph.values.push_back({.source = Source::Device,
                            .type = type,
                            .shape = shape,
                            .is_kept = false,
                            .layouts = {layout}});
    nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace vtakit::ops
