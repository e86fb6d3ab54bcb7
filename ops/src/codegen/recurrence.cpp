// Some sequences of the batch go through all their steps, and then the next ones. Meanwhile their
// memory, which is an LSTM's cell or a GRU's hidden state, stays in the accumulators. A step takes
// the units tile by tile. Only the hidden state, as bytes, goes through DRAM to the next product.

#include "codegen/recurrence.hpp"

#include <utility>

#include "codegen/sigmoid.hpp"
#include "codegen/weight_slots.hpp"

namespace vtakit::ops {
namespace {

enum LstmGate : uint8_t { kInputGate, kOutputGate, kForgetGate, kCellInput };
enum GruGate : uint8_t { kUpdateGate, kResetGate, kFreshState };
enum ShiftOf : uint8_t { kShareShift, kSumShift };
enum ByteState : uint8_t { kWholeState, kResetState };

static_assert(kGatePoint == kArgumentPoint + Sigmoid::kExtraBits);
// tanh(x) / 2 is the centred sigmoid of 2x, so it takes one bit more and gives one fewer.
constexpr int kTanhPoint = kGatePoint - 1;
static_assert(kCellPoint == kTanhPoint, "both terms of a new cell have one format");
constexpr int kCellTanhPoint = (kCellPoint - 1) + Sigmoid::kExtraBits - 1;
constexpr int32_t kLowPlaneOffset = plane_offset(DType::Int16, 0);

// Where things begin in the accumulators, for tiles of some sequences and some of their units.
struct CellRoom {
  CellRoom(const Hardware& hardware, CellKind kind, int64_t all_units, int64_t tile_batch,
           int64_t tile_units)
      : batch(tile_batch),
        units(tile_units),
        shifts(batch * all_units),
        bias(shifts + 2 * gates_of(kind) * units),
        arguments(bias + units),
        gates(arguments + gates_of(kind) * batch * units),
        spare(gates + gates_of(kind) * batch * units),
        hidden(spare + batch * units),
        fits(hidden + batch * units <= hardware.depth(Memory::Acc) &&
             (kind == CellKind::GruResetFirst ? 2 : 1) * batch * all_units <=
                 hardware.depth(Memory::Inp)) {}

  int64_t batch;
  int64_t units;
  int64_t shifts;  // The memory lies before these.
  int64_t bias;
  int64_t arguments;
  int64_t gates;
  int64_t spare;
  int64_t hidden;
  bool fits;
};

// Wide tiles take the fewest instructions. But weights that do not stay on chip are loaded again
// for each group of sequences, and then large groups matter more.
CellRoom choose_room(const Hardware& hardware, CellKind kind, int64_t batch, int64_t units) {
  constexpr int64_t kNarrowTile = 4;
  const bool weights_stay = gates_of(kind) * units * units <= hardware.depth(Memory::Wgt);
  const int64_t least_units = weights_stay ? units : std::min(units, kNarrowTile);
  // The size of the fewest equal parts that fit.
  const auto part_of = [&](int64_t whole, const auto& fits) {
    int64_t most = std::min(whole, hardware.depth(Memory::Acc));
    while (most > 1 && !fits(most)) --most;
    return ceil_div(whole, ceil_div(whole, most));
  };
  const auto room = [&](int64_t some_batch, int64_t some_units) {
    return CellRoom(hardware, kind, units, some_batch, some_units);
  };
  const int64_t group = part_of(batch, [&](int64_t n) { return room(n, least_units).fits; });
  return room(group, part_of(units, [&](int64_t n) { return room(group, n).fits; }));
}

class CellWriter {
 public:
  CellWriter(Emitter& emitter, const Cell& cell, const Index& extents, const CellTensors& tensors)
      : emitter_(emitter),
        cell_(cell),
        tensors_(tensors),
        steps_(extents[kCellStep]),
        batch_(extents[kCellBatch]),
        units_(extents[kCellUnit]),
        room_(choose_room(emitter.hardware(), cell.kind, batch_, units_)),
        weights_(emitter, {tensors.weights.grid.base, gates_of(cell.kind) * units_ * units_},
                 kCellUnit, kCellDepth) {}

  void run() {
    if (steps_ > 1) weights_.load_early();
    for (int64_t first = 0; first < batch_; first += room_.batch) {
      tile_.first[kCellBatch] = first;
      tile_.count[kCellBatch] = std::min(room_.batch, batch_ - first);
      for_each_unit_tile([&] { load_first_states(); });
      for (int64_t done = 0; done < steps_; ++done) {
        tile_.first[kCellStep] = cell_.reverse ? steps_ - 1 - done : done;
        has_state_ = done > 0 || cell_.has_first_hidden;
        is_last_step_ = done + 1 == steps_;
        if (cell_.kind == CellKind::GruResetFirst && has_state_) {
          for_each_unit_tile([&] { reset_state(); });
        }
        for_each_unit_tile([&] { cell_.kind == CellKind::Lstm ? lstm_step() : gru_step(); });
      }
    }
  }

 private:
  // ---- The formulas, for the current tile ----

  void load_first_states() {
    const bool is_lstm = cell_.kind == CellKind::Lstm;
    emitter_.reset(tile_.count, memory());
    if (tensors_.first_cell) load_exactly(memory(), *tensors_.first_cell);
    if (!tensors_.first_hidden) return;
    load_exactly(hidden(), *tensors_.first_hidden);
    if (!is_lstm) copy(memory(), hidden());
    apply(AluOp::Add, hidden(), kLowPlaneOffset);
    store_byte_state(hidden(), kWholeState);
  }

  void lstm_step() {
    load_shares({0, 4}, kWholeState);
    for (const int64_t which : {kInputGate, kOutputGate, kForgetGate, kCellInput}) {
      begin_gate(which, kWholeState);
    }
    finish_gates({0, 4});

    const Grid next = gate(kForgetGate);
    if (cell_.has_long_cell) split_cell();
    apply(AluOp::Mul, next, memory());
    apply(AluOp::Mul, gate(kInputGate), gate(kCellInput));
    apply(AluOp::Add, next, gate(kInputGate));
    shift_to_nearest(next, kGatePoint);
    if (cell_.has_long_cell) apply(AluOp::Add, next, spare());

    cell_tanh_.begin(tile_.count, next, scratch(0));
    copy(memory(), next);
    cell_tanh_.finish(tile_.count, hidden(), next, scratch(0));
    apply(AluOp::Mul, hidden(), gate(kOutputGate));
    apply(AluOp::Shr, hidden(), kCellTanhPoint + kGatePoint - kHiddenPoint);
    store_hidden();
    if (is_last_step_ && tensors_.last_cell) store_exactly(*tensors_.last_cell, memory());
  }

  // Leaves the cell its low bits, and puts what the forget gate keeps of the others in spare().
  void split_cell() {
    copy(spare(), memory());
    shift_to_nearest(spare(), kGatePoint);
    apply(AluOp::Mul, spare(), gate(kForgetGate));
    apply(AluOp::Shr, memory(), kGatePoint - 32);
    apply(AluOp::Shr, memory(), 32 - kGatePoint);
  }

  void reset_state() {
    load_shares({kResetGate, 1}, kWholeState);
    begin_gate(kResetGate, kWholeState);
    finish_gates({kResetGate, 1});
    apply(AluOp::Mul, gate(kResetGate), memory());
    apply(AluOp::Shr, gate(kResetGate), kGatePoint);
    apply(AluOp::Add, gate(kResetGate), kLowPlaneOffset);
    store_byte_state(gate(kResetGate), kResetState);
  }

  void gru_step() {
    if (cell_.kind == CellKind::GruResetFirst) {
      load_shares({kUpdateGate, 1}, std::nullopt);
      begin_gate(kUpdateGate, kWholeState);
      load_shares({kFreshState, 1}, kResetState);
      begin_gate(kFreshState, kResetState);
      finish_gates({kUpdateGate, 1});
    } else {
      load_shares({0, 3}, kWholeState);
      begin_gate(kUpdateGate, kWholeState);
      begin_gate(kResetGate, kWholeState);
      emitter_.reset(tile_.count, spare());
      add_product(spare(), kFreshState, kWholeState);
      apply(AluOp::Add, spare(), bias());
      finish_gates({kUpdateGate, 2});
      apply(AluOp::Mul, spare(), gate(kResetGate));
      apply(AluOp::Shr, spare(), cell_.recalled_point + kGatePoint - (kArgumentPoint + 1));
      apply(AluOp::Add, argument(kFreshState), spare());
      sigmoid_.begin(tile_.count, argument(kFreshState), scratch(kFreshState));
    }
    finish_gates({kFreshState, 1});

    // fresh + update x (hidden - fresh)
    const Grid fresh = gate(kFreshState);
    apply(AluOp::Shr, fresh, kTanhPoint - kHiddenPoint);
    copy(hidden(), fresh);
    apply(AluOp::Mul, fresh, -1);
    apply(AluOp::Add, fresh, memory());
    apply(AluOp::Mul, fresh, gate(kUpdateGate));
    shift_to_nearest(fresh, kGatePoint);
    apply(AluOp::Add, hidden(), fresh);
    copy(memory(), hidden());
    store_hidden();
  }

  // ---- Gates ----

  // The first tile of a step also fetches a state. It does so between the loads and the arithmetic,
  // which then hide the state's way out to DRAM and back.
  void load_shares(Span gates, std::optional<ByteState> state) {
    load_row_constants();
    const Index count = with(tile_.count, {kCellGate}, gates.count);
    const Index first = with(tile_.first, {kCellGate}, gates.first);
    load_planes(count, argument(gates.first), gate(gates.first), tensors_.shares, first, [&] {
      if (state && has_state_ && tile_.first[kCellUnit] == 0) load_byte_state(*state);
      state.reset();
    });
    for (int64_t i = 0; i < gates.count; ++i) {
      shift_rows(argument(gates.first + i), kShareShift, gates.first + i);
    }
  }

  void add_product(const Grid& sums, int64_t which, ByteState state) {
    if (has_state_) {
      weights_.multiply(with(tile_.count, {kCellDepth}, units_), sums,
                        byte_state(state, kCellDepth), which * units_ + tile_.first[kCellUnit]);
    }
    shift_rows(sums, kSumShift, which);
  }

  void begin_gate(int64_t which, ByteState state) {
    add_product(argument(which), which, state);
    sigmoid_.begin(tile_.count, argument(which), scratch(which));
  }

  void finish_gates(Span gates) {
    sigmoid_.finish(with(tile_.count, {kCellGate}, gates.count), gate(gates.first),
                    argument(gates.first), scratch(gates.first));
    const int64_t sigmoids = std::min(gates.count, gates_of(cell_.kind) - 1 - gates.first);
    if (sigmoids == 0) return;
    emitter_.alu(AluOp::Add, with(tile_.count, {kCellGate}, sigmoids), gate(gates.first),
                 Immediate{1 << (kGatePoint - 1)});
  }

  void shift_rows(const Grid& values, ShiftOf what, int64_t which) {
    const auto common = cell_.common_shifts[size_t(what * gates_of(cell_.kind) + which)];
    if (common) return apply(AluOp::Shr, values, *common);
    apply(AluOp::Shr, values, shifts().from({what, 0, which}));
  }

  // ---- Transfers ----

  void load_row_constants() {
    if (std::exchange(constants_of_, tile_.first[kCellUnit]) == tile_.first[kCellUnit]) return;
    const Index first{0, 0, 0, tile_.first[kCellUnit]};
    const int64_t units = tile_.count[kCellUnit];
    if (std::ranges::count(cell_.common_shifts, std::optional<int>()) != 0) {
      emitter_.load(Memory::Acc8Bit, extents_of({2, 1, gates_of(cell_.kind), units}), shifts(),
                    tensors_.shifts.grid.from(first));
    }
    if (tensors_.recalled_bias) {
      emitter_.load(Memory::Acc, extents_of({1, 1, 1, units}), bias(),
                    tensors_.recalled_bias->grid.from(first));
    }
  }

  // Joins the planes of a tensor, without their offsets. `after_load` follows each lower plane's.
  template <class Hook>
  void load_planes(const Index& count, const Grid& to, const Grid& temporary, const Stored& from,
                   const Index& first, Hook after_load) {
    emitter_.load(Memory::Acc8Bit, count, to, from.plane(from.planes() - 1).from(first));
    for (int plane = from.planes() - 1; plane-- > 0;) {
      emitter_.load(Memory::Acc8Bit, count, temporary, from.plane(plane).from(first));
      after_load();
      emitter_.alu(AluOp::Shr, count, to, Immediate{-8});
      emitter_.alu(AluOp::Add, count, to, temporary);
    }
  }

  void load_exactly(const Grid& to, const Stored& from) {
    load_planes(tile_.count, to, spare(), from, tile_.first,
                [&] { apply(AluOp::Add, spare(), kLowPlaneOffset); });
  }

  // Spoils the values. In a byte, adding the offset is the same as taking it off.
  void store_exactly(const Stored& to, const Grid& values) {
    for (int plane = 0; plane < to.planes(); ++plane) {
      const int32_t offset = plane_offset(to.type, plane);
      apply(AluOp::Add, values, offset);
      emitter_.store(tile_.count, to.plane(plane).from(tile_.first), values);
      apply(AluOp::Add, values, -offset);
      apply(AluOp::Shr, values, 8);
    }
  }

  // With the low plane's offset added, one accumulator serves all the STOREs.
  void store_hidden() {
    apply(AluOp::Min, hidden(), INT16_MAX);
    apply(AluOp::Add, hidden(), kLowPlaneOffset);
    if (!is_last_step_) store_byte_state(hidden(), kWholeState);
    const auto store_to = [&](const Stored& to) {
      emitter_.store(tile_.count, to.plane(0).from(tile_.first), hidden());
      high_plane_.store({}, tile_.count, to.plane(1).from(tile_.first), hidden(), nullptr);
    };
    store_to(tensors_.all_hidden);
    if (is_last_step_) store_to(tensors_.last_hidden);
  }

  // The values have the low plane's offset added.
  void store_byte_state(const Grid& values, ByteState state) {
    const Grid to = tensors_.byte_states.grid.from(with(tile_.first, {kCellStep}, state));
    nearest_byte_.store({}, tile_.count, to, values, nullptr);
  }

  void load_byte_state(ByteState state) {
    emitter_.load(Memory::Inp, with(tile_.count, {kCellUnit}, units_), byte_state(state, kCellUnit),
                  tensors_.byte_states.grid.from({state, tile_.first[kCellBatch]}));
  }

  // ---- The current tile's places ----

  template <class Work>
  void for_each_unit_tile(Work work) {
    for (int64_t first = 0; first < units_; first += room_.units) {
      tile_.first[kCellUnit] = first;
      tile_.count[kCellUnit] = std::min(room_.units, units_ - first);
      work();
    }
  }

  // Gate after gate, without gaps.
  Grid tile_at(int64_t base, int64_t which = 0) const {
    const int64_t elements = volume(tile_.count);
    return {base + which * elements, {0, tile_.count[kCellUnit], elements, 1}};
  }
  Grid memory() const { return tile_at(tile_.first[kCellUnit] * room_.batch); }
  Grid argument(int64_t which) const { return tile_at(room_.arguments, which); }
  Grid gate(int64_t which) const { return tile_at(room_.gates, which); }
  Grid spare() const { return tile_at(room_.spare); }
  Grid hidden() const { return tile_at(room_.hidden); }
  Grid scratch(int64_t which) const { return tile_at(tensors_.remainders.grid.base, which); }
  Grid bias() const { return {room_.bias, {0, 0, 0, 1}}; }
  Grid shifts() const {
    const int64_t units = tile_.count[kCellUnit];
    return {room_.shifts, {gates_of(cell_.kind) * units, 0, units, 1}};
  }
  // In the input buffer, with all its units along `axis`.
  Grid byte_state(ByteState state, size_t axis) const {
    return {state * room_.batch * units_, with({0, units_}, {axis}, 1)};
  }

  // ---- Arithmetic on one gate's worth of the tile ----

  void apply(AluOp op, const Grid& to, const Grid& from) {
    emitter_.alu(op, tile_.count, to, from);
  }
  void apply(AluOp op, const Grid& to, int32_t value) {
    emitter_.alu(op, tile_.count, to, Immediate{value});
  }
  void copy(const Grid& to, const Grid& from) {
    emitter_.reset(tile_.count, to);
    apply(AluOp::Add, to, from);
  }
  void shift_to_nearest(const Grid& values, int bits) {
    apply(AluOp::Add, values, 1 << (bits - 1));
    apply(AluOp::Shr, values, bits);
  }

  Emitter& emitter_;
  const Cell& cell_;
  const CellTensors& tensors_;
  int64_t steps_;
  int64_t batch_;
  int64_t units_;
  CellRoom room_;
  WeightSlots weights_;
  Sigmoid sigmoid_{emitter_, kArgumentPoint};
  Sigmoid cell_tanh_{emitter_, kCellPoint - 1};
  std::optional<Requantisation> to_nearest_byte_ =
      rounding_to_bytes(kHiddenPoint - kByteStatePoint, -kLowPlaneOffset);
  // Half a step less makes it round down.
  std::optional<Requantisation> to_high_plane_ = rounding_to_bytes(8, -kLowPlaneOffset - 128);
  ResultWriter nearest_byte_{emitter_, to_nearest_byte_};
  ResultWriter high_plane_{emitter_, to_high_plane_};

  Box tile_;
  bool has_state_ = false;  // Or else it is zero, and needs no product.
  bool is_last_step_ = false;
  int64_t constants_of_ = -1;  // The first unit of the tile whose shifts and bias are on chip.
};

}  // namespace

CellTensors::CellTensors(const Cell& cell, std::span<const Stored> ports) {
  auto next = ports.begin();
  for (Stored* input : {&shares, &weights, &shifts}) *input = *next++;
  if (cell.kind == CellKind::Gru) recalled_bias = *next++;
  if (cell.has_first_hidden) first_hidden = *next++;
  if (cell.has_first_cell) first_cell = *next++;
  for (Stored* output : {&all_hidden, &last_hidden, &byte_states, &remainders}) *output = *next++;
  if (cell.kind == CellKind::Lstm) last_cell = *next;
}

bool has_room_for_cell(const Hardware& hardware, CellKind kind, int64_t units) {
  return CellRoom(hardware, kind, units, 1, 1).fits;
}

void emit(Emitter& emitter, const Cell& cell, const Index& extents, const CellTensors& tensors) {
  CellWriter(emitter, cell, extents, tensors).run();
}

}  // namespace vtakit::ops
