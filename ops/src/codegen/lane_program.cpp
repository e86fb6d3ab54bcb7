#include "codegen/lane_program.hpp"

#include <stdexcept>
#include <utility>

#include "vtakit/isa/timing.hpp"

namespace vtakit::ops {
namespace {

constexpr bool is_immediate(int64_t value) { return std::in_range<int16_t>(value); }

}  // namespace

LaneProgram::LaneProgram(const Formula& formula, int states)
    : busy_(size_t(states), true), sources_(formula.nodes_.size()), last_use_(sources_.size()) {
  using Node = Formula::Node;
  const std::vector<Node>& nodes = formula.nodes_;
  const auto is_needed = [&](size_t at) {
    return nodes[at].kind >= Node::Keep || last_use_[at] != 0;
  };
  for (size_t at = nodes.size(); at-- > 0;) {
    const size_t until = nodes[at].kind == Node::Keep ? nodes.size() : at;
    for (const Lane& used : {nodes[at].a, nodes[at].b}) {
      if (!is_needed(at) || used.is_constant()) continue;
      last_use_[used.node_] = std::max(last_use_[used.node_], until);
    }
  }
  for (size_t at = 0; at < nodes.size(); ++at) {
    if (!is_needed(at)) continue;
    sources_[at] = lower(nodes[at], at);
    for (const Lane& used : {nodes[at].a, nodes[at].b}) {
      if (dies(used, at)) busy_[size_t(source_of(used).value)] = false;
    }
    if (sources_[at].kind == Source::Register) busy_[size_t(sources_[at].value)] = true;
  }
}

LaneProgram::Source LaneProgram::source_of(const Lane& lane) const {
  return lane.is_constant() ? Source{Source::Constant, int32_t(lane.range().lo)}
                            : sources_[lane.node_];
}

// Whether node `at` is the last to use a register.
bool LaneProgram::dies(const Lane& lane, size_t at) const {
  return source_of(lane).kind == Source::Register && last_use_[lane.node_] == at;
}

LaneProgram::Source LaneProgram::lower(const Formula::Node& node, size_t at) {
  using Node = Formula::Node;
  const auto own = [&](const Lane& lane) {
    return dies(lane, at) ? source_of(lane).value : copy(source_of(lane));
  };
  const Source a = source_of(node.a);
  switch (node.kind) {
    case Node::State: return {Source::Register, node.index};
    case Node::Word: return {Source::Word, node.index};
    case Node::Tap: return {Source::Tap};
    case Node::AddPlane: {
      const int reg = own(node.a);
      steps_.push_back({.kind = Step::AddPlane,
                        .reg = reg,
                        .source = {.value = node.index},
                        .plane = node.plane});
      return {Source::Register, reg};
    }
    case Node::Alu: {
      // The lower register wins, so that a state stays in its own.
      const bool swap = node.op != AluOp::Shr && dies(node.b, at) &&
                        (!dies(node.a, at) || source_of(node.b).value < a.value);
      // A shift by itself gets a copy, so that its amounts can be checked for upstream's targets.
      const bool aliased = node.op == AluOp::Shr && a == source_of(node.b);
      const int reg = aliased ? copy(a) : own(swap ? node.b : node.a);
      combine(node.op, reg, source_of(swap ? node.a : node.b));
      return {Source::Register, reg};
    }
    case Node::Keep:
      if (a.kind != Source::Register || a.value != node.index) {
        throw std::logic_error("a formula moves a state out of its register");
      }
      return {};
    default: {
      const int reg = a.kind == Source::Register ? a.value : copy(a);
      steps_.push_back(
          {.kind = Step::Store, .reg = reg, .source = {.value = node.index}, .plane = node.plane});
      if (a.kind != Source::Register) busy_[size_t(reg)] = false;
      return {};
    }
  }
}

int LaneProgram::copy(Source from) {
  const auto reg = int(std::find(busy_.begin(), busy_.end(), false) - busy_.begin());
  busy_.resize(std::max(busy_.size(), size_t(reg) + 1));
  busy_[size_t(reg)] = true;
  steps_.push_back({Step::Reset, reg});
  if (from.kind == Source::Constant && !is_immediate(from.value)) {
    const auto low = int16_t(from.value);
    combine(AluOp::Add, reg, {Source::Constant, int16_t((int64_t{from.value} - low) >> 16)});
    combine(AluOp::Shr, reg, {Source::Constant, -16});
    from.value = low;
  }
  combine(AluOp::Add, reg, from);
  return reg;
}

void LaneProgram::combine(AluOp op, int reg, Source source) {
  if (source.kind == Source::Constant && !is_immediate(source.value)) {
    const int constant = copy(source);
    combine(op, reg, {Source::Register, constant});
    busy_[size_t(constant)] = false;
    return;
  }
  if (source.kind == Source::Constant && op == AluOp::Add) {
    if (!steps_.empty()) {
      const Step& last = steps_.back();
      if (last.kind == Step::Alu && last.op == op && last.reg == reg &&
          last.source.kind == Source::Constant && is_immediate(last.source.value + source.value)) {
        source.value += last.source.value;
        steps_.pop_back();
      }
    }
    if (source.value == 0) return;
  }
  steps_.push_back({Step::Alu, reg, op, source});
}

bool LaneProgram::multiplies() const {
  return std::ranges::any_of(steps_, [](const Step& step) { return step.op == AluOp::Mul; });
}

double LaneProgram::cycles(const Design& design) const {
  double total = 0;
  for (const Step& step : steps_) {
    if (step.kind == Step::Store) continue;
    timing::Issue issue = step.kind == Step::Reset ? timing::Issue::Reset : timing::Issue::Gemm;
    if (step.kind == Step::Alu) {
      // Most words serve a whole loop of elements.
      const bool is_word = step.source.kind == Source::Word;
      issue = is_word || step.source.kind == Source::Register
                  ? timing::source_issue(step.op, /*is_held=*/is_word)
                  : timing::immediate_issue(step.op);
    }
    total += timing::best_cycles_per_uop(design, issue);
  }
  return total;
}

void LaneProgram::emit(Emitter& emitter, const LaneFrame& frame) const {
  for (const auto& [kind, reg, op, source, plane] : steps_) {
    const Grid& grid = frame.registers[size_t(reg)];
    if (kind == Step::Reset) {
      emitter.reset(frame.count, grid);
    } else if (kind == Step::AddPlane) {
      frame.add_plane(grid, source.value, plane);
    } else if (kind == Step::Store) {
      frame.store(grid, source.value, plane);
    } else if (source.kind == Source::Constant || source.kind == Source::Tap) {
      emitter.alu(op, frame.count, grid,
                  Immediate{source.kind == Source::Tap ? frame.tap : source.value});
    } else {
      const auto grids = source.kind == Source::Word ? frame.words : frame.registers;
      emitter.alu(op, frame.count, grid, grids[size_t(source.value)]);
    }
  }
}

}  // namespace vtakit::ops
