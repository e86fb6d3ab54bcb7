#include "codegen/lane_program.hpp"

#include <stdexcept>
#include <utility>

#include "vtakit/isa/portability.hpp"
#include "vtakit/isa/timing.hpp"

namespace vtakit::ops {
namespace {

constexpr bool is_immediate(int64_t value) { return std::in_range<int16_t>(value); }

}  // namespace

LaneProgram::LaneProgram(const Formula& formula, int states)
    : can_assign_(capabilities_of(formula.target_).has_extension),
      busy_(size_t(states), true),
      sources_(formula.nodes_.size()),
      last_use_(sources_.size()) {
  using Node = Formula::Node;
  const std::vector<Node>& nodes = formula.nodes_;
  const auto is_needed = [&](size_t at) {
    return nodes[at].kind >= Node::Keep || last_use_[at] != 0;
  };
  for (size_t at = nodes.size(); at-- > 0;) {
    const size_t until = nodes[at].kind == Node::Keep ? nodes.size() : at;
    for (const Formula::Argument& used : {nodes[at].a, nodes[at].b}) {
      if (!is_needed(at) || !used.node) continue;
      last_use_[*used.node] = std::max(last_use_[*used.node], until);
    }
  }
  for (size_t at = 0; at < nodes.size(); ++at) {
    if (!is_needed(at)) continue;
    sources_[at] = lower(nodes[at], at);
    for (const Formula::Argument& used : {nodes[at].a, nodes[at].b}) {
      if (dies(used, at)) busy_[size_t(source_of(used).value)] = false;
    }
    if (sources_[at].kind == Source::Register) busy_[size_t(sources_[at].value)] = true;
  }
}

LaneProgram::Source LaneProgram::source_of(const Formula::Argument& lane) const {
  return lane.node ? sources_[*lane.node] : Source{Source::Constant, int32_t(lane.range.lo)};
}

// Whether node `at` is the last to use a register.
bool LaneProgram::dies(const Formula::Argument& lane, size_t at) const {
  return lane.node && source_of(lane).kind == Source::Register && last_use_[*lane.node] == at;
}

LaneProgram::Source LaneProgram::lower(const Formula::Node& node, size_t at) {
  using Node = Formula::Node;
  const auto own = [&](const Formula::Argument& lane) {
    return dies(lane, at) ? source_of(lane).value : copy(source_of(lane));
  };
  const Source a = source_of(node.a);
  switch (node.kind) {
    case Node::State: return {Source::Register, node.index};
    case Node::Word: return {Source::Word, node.index};
    case Node::Tap: return {Source::Tap};
    case Node::AddPlane: {
      const int reg = own(node.a);
      const bool assigns = can_assign_ && a == Source{};
      if (assigns) operations_.pop_back();  // The reset.
      operations_.push_back({.kind = assigns ? Operation::AssignPlane : Operation::AddPlane,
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
    default: store(node); return {};
  }
}

// A value that is in no register gets one for the moment.
void LaneProgram::store(const Formula::Node& node) {
  std::vector<int> borrowed;
  const auto register_of = [&](const Formula::Argument& lane) {
    const Source source = source_of(lane);
    return source.kind == Source::Register ? source.value : borrowed.emplace_back(copy(source));
  };
  Operation operation{.kind = Operation::Store,
                      .reg = register_of(node.a),
                      .source = {.value = node.index},
                      .plane = node.plane};
  if (node.kind == Formula::Node::StoreSum) operation.addend = register_of(node.b);
  operations_.push_back(operation);
  for (const int reg : borrowed) busy_[size_t(reg)] = false;
}

int LaneProgram::copy(Source from) {
  const auto reg = int(std::find(busy_.begin(), busy_.end(), false) - busy_.begin());
  busy_.resize(std::max(busy_.size(), size_t(reg) + 1));
  busy_[size_t(reg)] = true;
  operations_.push_back({Operation::Reset, reg});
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
    if (!operations_.empty()) {
      const Operation& last = operations_.back();
      if (last.kind == Operation::Alu && last.op == op && last.reg == reg &&
          last.source.kind == Source::Constant && is_immediate(last.source.value + source.value)) {
        source.value += last.source.value;
        operations_.pop_back();
      }
    }
    if (source.value == 0) return;
  }
  operations_.push_back({Operation::Alu, reg, op, source});
}

LaneProgram LaneProgram::without_constants() const {
  LaneProgram blank = *this;
  for (Operation& operation : blank.operations_) {
    if (operation.kind == Operation::Alu && operation.source.kind == Source::Constant)
      operation.source = {};
  }
  return blank;
}

bool LaneProgram::multiplies() const {
  return std::ranges::any_of(operations_,
                             [](const Operation& operation) { return operation.op == AluOp::Mul; });
}

double LaneProgram::cycles(const Design& design) const {
  double total = 0;
  for (const Operation& operation : operations_) {
    if (operation.kind == Operation::Store) continue;
    timing::Issue issue =
        operation.kind == Operation::Reset ? timing::Issue::Reset : timing::Issue::Gemm;
    if (operation.kind == Operation::Alu) {
      // Most words serve a whole loop of elements.
      const bool is_word = operation.source.kind == Source::Word;
      issue = is_word || operation.source.kind == Source::Register
                  ? timing::source_issue(operation.op, /*is_held=*/is_word)
                  : timing::immediate_issue(operation.op);
    }
    total += timing::best_cycles_per_uop(design, issue);
  }
  return total;
}

void LaneProgram::emit(Emitter& emitter, const LaneFrame& frame) const {
  for (const auto& [kind, reg, op, source, plane, addend] : operations_) {
    const Grid& grid = frame.registers[size_t(reg)];
    if (kind == Operation::Reset) {
      emitter.reset(frame.count, grid);
    } else if (kind == Operation::AddPlane || kind == Operation::AssignPlane) {
      frame.add_plane(grid, source.value, plane,
                      kind == Operation::AddPlane ? Combine::Add : Combine::Assign);
    } else if (kind == Operation::Store) {
      frame.store(grid, source.value, plane, addend ? &frame.registers[size_t(*addend)] : nullptr);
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
