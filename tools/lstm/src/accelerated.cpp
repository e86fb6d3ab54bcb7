// The LSTM on VTA, as a tour of the program builder. There are four things to do: pack the data
// into VTA's blocks, decide what lies where in the on-chip buffers, write the instructions in the
// order in which one thinks of them, and launch. Micro-op loads and tokens are the builder's
// business.

#include "lstm/accelerated.hpp"

#include <algorithm>

#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/packing.hpp"

namespace lstm {
namespace {

using namespace vtakit;

// 1. Packing. A vector of 16 units is one element in the default configuration, and `n` in general;
// a matrix is n x n weight elements.

template <class T>
Buffer upload_each(Device& device, const Blocked& shape, const std::vector<T>& tensors) {
  const size_t count = tensors.size() / shape.tensor_size();
  std::vector<T> packed(count * shape.packed_size());
  for (size_t i = 0; i < count; ++i) {
    shape.pack<T>(std::span(tensors).subspan(i * shape.tensor_size(), shape.tensor_size()),
                  std::span(packed).subspan(i * shape.packed_size(), shape.packed_size()));
  }
  return device.upload(packed);
}

Blocked vector_shape(const Config& config) { return {config, Memory::Inp, 1, kUnits}; }

class LstmBuilder : public Builder {
 public:
  LstmBuilder(const Config& config, Target target)
      : Builder(config, target), n_(uint32_t(vector_shape(config).elements())) {
    // Upstream's cores have no MUL. With some room, the builder shifts and adds there instead.
    if (!capabilities_of(target).multiplies)
      reserve_scratch(cell_state(kCells, kScratchPerProduct));
  }

  // 2. The buffers, in vectors.
  //   INP: x, h1, h2, h3. Cell k finds its input at k, and its own last output at k + 1.
  //   ACC: the gates f, i, g, o; a scratch vector; c1, c2, c3.
  //   WGT: all 24 matrices, in the order of the file.
  Range vectors(uint32_t first, uint32_t count = 1) const { return {first * n_, count * n_}; }
  Range scratch() const { return vectors(kGates); }
  Range cell_state(uint32_t cell, uint32_t count = 1) const {
    return vectors(kGates + 1 + cell, count);
  }

  Tile in_dram(const Buffer& buffer, Memory memory, uint32_t first, uint32_t count = 1) const {
    return {buffer.address() + first * n_ * config().element_bytes(memory), count * n_};
  }

  // 3. The instructions.
  void load_weights(const Buffer& weights) {
    load(Memory::Wgt, 0, {weights.address(), kCells * 2 * kGates * n_ * n_});
  }

  // Leaves the cell's new h in the scratch vector.
  void run_cell(uint32_t cell, const Tile& biases) {
    const Range gates = vectors(0, kGates);
    const Range f = vectors(0), i = vectors(1), g = vectors(2), o = vectors(3);
    const Range c = cell_state(cell), h = scratch();

    // gates = wrap16(max(0, b + W x + U h)). A GEMM adds to what is there, so the biases go first.
    // Its outer loop goes from W and x on to U and h, and its inner loop along their elements.
    load(Memory::Acc, gates.first, biases);
    Kernel products{.outer = {.count = 2, .src = n_, .wgt = kGates * n_ * n_},
                    .inner = {.count = n_, .src = 1, .wgt = 1}};
    for (uint32_t out = 0; out < gates.count; ++out) {
      products.uops.push_back(
          {.dst = out, .src = cell * n_, .wgt = (2 * cell * gates.count + out) * n_});
    }
    gemm(products);
    relu(gates);
    wrap16(gates);

    // c = f * wrap16(c) + i * g
    wrap16(c);
    alu(AluOp::Mul, c, f);
    alu(AluOp::Mul, i, g);
    alu(AluOp::Add, c, i);

    // h = o * wrap16(max(0, c)). The larger of zero and c is a copy and a ReLU in one.
    reset(h);
    alu(AluOp::Max, h, c);
    wrap16(h);
    alu(AluOp::Mul, h, o);
  }

 private:
  void relu(Range values) { alu(AluOp::Max, values, Immediate{0}); }

  // A negative shift goes left.
  void wrap16(Range values) {
    alu(AluOp::Shr, values, Immediate{-16});
    alu(AluOp::Shr, values, Immediate{16});
  }

  uint32_t n_;
};

}  // namespace

Accelerated::Accelerated(Device& device, const Data& data, uint32_t steps)
    : device_(device),
      steps_(steps),
      weights_(upload_each(device, {device.config(), Memory::Wgt, kUnits, kUnits}, data.weights)),
      biases_(upload_each(device, vector_shape(device.config()), data.biases)),
      inputs_(upload_each(device, vector_shape(device.config()), data.inputs)),
      // h of each cell: zero, then after each step.
      outputs_(device.allocate((size_t{steps} + 1) * kCells *
                               vector_shape(device.config()).packed_size())) {
  // Without MUL, a step takes some 4,000 instructions.
  constexpr uint32_t kMostStepsWithoutMul = 1000;
  if (!capabilities_of(device.target()).multiplies && steps > kMostStepsWithoutMul) {
    throw Error("upstream's cores take at most " + std::to_string(kMostStepsWithoutMul) + " steps");
  }
  LstmBuilder b(device.config(), device.target());
  b.load_weights(weights_);
  b.split();

  b.reset(b.cell_state(0, kCells));
  b.load(Memory::Inp, b.vectors(1).first, b.in_dram(outputs_, Memory::Inp, 0, kCells));
  for (uint32_t step = 0; step < steps; ++step) {
    b.load(Memory::Inp, 0, b.in_dram(inputs_, Memory::Inp, step % data.input_rows()));
    for (uint32_t cell = 0; cell < kCells; ++cell) {
      b.run_cell(cell, b.in_dram(biases_, Memory::Acc, cell * kGates, kGates));
      // The only way from an accumulator to an input leads through DRAM. The store keeps the low
      // eight bits, and the builder sees that the load must wait for it.
      const Tile h = b.in_dram(outputs_, Memory::Out, (step + 1) * kCells + cell);
      b.store(h, b.scratch().first);
      b.load(Memory::Inp, b.vectors(cell + 1).first, h);
    }
  }
  program_ = device.load(b.finish());
}

// 4. Launching. Device::run would do both parts; they are apart so that the second can be timed.

void Accelerated::set_up() {
  device_.set_bases({});
  device_.launch(program_.parts[0]);
  device_.drain();
}

RunResult Accelerated::run() {
  device_.launch(program_.parts[1]);
  return device_.wait();
}

std::vector<Hidden> Accelerated::hidden() const {
  const Blocked shape = vector_shape(device_.config());
  const std::vector<int8_t> packed = outputs_.read<int8_t>();
  std::vector<Hidden> history(steps_);
  size_t vector = kCells;
  for (Hidden& step : history) {
    for (Vector& h : step) {
      shape.unpack<int8_t>(
          std::span(packed).subspan(vector++ * shape.packed_size(), shape.packed_size()), h);
    }
  }
  return history;
}

}  // namespace lstm
