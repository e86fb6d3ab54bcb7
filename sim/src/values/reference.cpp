// What each instruction computes, as plainly as possible. Everything else is tested against this.

#include <algorithm>
#include <cstring>

#include "values/parameters.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/sim/datapath.hpp"

namespace vtakit::sim {
namespace {

constexpr int32_t wrap(int64_t value) { return int32_t(value); }

constexpr int32_t apply(AluOp op, int32_t a, int32_t b) {
  switch (op) {
    case AluOp::Min: return std::min(a, b);
    case AluOp::Max: return std::max(a, b);
    case AluOp::Add: return wrap(int64_t{a} + b);
    case AluOp::Mul: return wrap(int64_t{a} * b);
    case AluOp::Shr: return b >= 0 ? a >> std::min(b, 31) : b > -32 ? a << -b : 0;
  }
  return a;
}

constexpr int32_t combine(Combine how, int32_t accumulator, int32_t product) {
  switch (how) {
    case Combine::Add: return wrap(int64_t{accumulator} + product);
    case Combine::Assign: return product;
    case Combine::Max: return std::max(accumulator, product);
  }
  return accumulator;
}

// Every value is kept as an int32, whatever its width on the chip.
class Elements {
 public:
  Elements(uint32_t depth, uint32_t width) : width_(width), values_(size_t{depth} * width) {}

  std::span<int32_t> operator()(uint32_t index, uint32_t count = 1) {
    return std::span(values_).subspan(index * width_, count * width_);
  }
  std::vector<int32_t> copy(uint32_t index) const {
    const auto element = std::span(values_).subspan(index * width_, width_);
    return {element.begin(), element.end()};
  }

 private:
  size_t width_;
  std::vector<int32_t> values_;
};

class Reference final : public Datapath {
 public:
  explicit Reference(const Config& config)
      : batch_(config.batch()),
        block_(config.block()),
        inp_(config.depth(Memory::Inp), config.lanes()),
        wgt_(config.depth(Memory::Wgt), config.block() * config.block()),
        acc_(config.depth(Memory::Acc), config.lanes()),
        parameters_(config) {}

  std::string instruction_set() const override { return "scalar"; }

  void load(const Load& load, HostRows from) override {
    const Memory target = buffer_of(load.memory);
    if (target == Memory::Param) return parameters_.load(load, from);
    Elements& buffer = target == Memory::Inp ? inp_ : target == Memory::Wgt ? wgt_ : acc_;
    for_each_part(
        load,
        [&](uint32_t index, uint32_t count) {
          std::ranges::fill(buffer(index, count), load.fill.value_or(0));
        },
        [&](uint32_t index, uint32_t y) {
          const auto* bytes = reinterpret_cast<const int8_t*>(from.data + y * from.stride);
          const std::span<int32_t> row = buffer(index, load.x_size);
          if (load.memory == Memory::Acc) {
            std::memcpy(row.data(), bytes, row.size_bytes());
          } else if (load.memory == Memory::Diagonal) {
            std::ranges::fill(row, 0);
            for (size_t i = 0; i < load.x_size * block_; ++i) {
              std::copy_n(bytes + i, 1, &row[i * block_ + i % block_]);
            }
          } else {
            std::copy_n(bytes, row.size(), row.begin());
          }
        });
  }

  void store(const Store& store, HostRows to) override {
    for (uint32_t y = 0; y < store.y_size; ++y) {
      for (uint32_t x = 0; x < store.x_size; ++x) {
        std::byte* bytes = to.data + y * to.stride + x * batch_ * block_;
        if (store.requantise) {
          requantise(store, y, x, bytes);
        } else {
          std::ranges::transform(acc_(store.sram_base + y * store.x_size + x), bytes,
                                 [](int32_t lane) { return std::byte(lane); });
        }
      }
    }
  }

  void gemm(const Gemm& gemm, std::span<const MicroOp> uops) override {
    for_each_step(gemm, uops, [&](const MicroOp& at) {
      const std::span<int32_t> acc = acc_(at.dst);
      if (gemm.reset) return void(std::ranges::fill(acc, 0));
      const std::span<int32_t> inp = inp_(at.src);
      const std::span<int32_t> wgt = wgt_(at.wgt);
      for (size_t row = 0; row < batch_; ++row) {
        for (size_t out = 0; out < block_; ++out) {
          int64_t sum = 0;
          for (size_t in = 0; in < block_; ++in) {
            sum += int64_t{inp[row * block_ + in]} * wgt[out * block_ + in];
          }
          acc[row * block_ + out] = combine(gemm.combine, acc[row * block_ + out], wrap(sum));
        }
      }
    });
  }

  void alu(const Alu& alu, std::span<const MicroOp> uops) override {
    for_each_step(alu, uops, [&](const MicroOp& at) {
      const std::span<int32_t> dst = acc_(at.dst);
      for (size_t lane = 0; lane < dst.size(); ++lane) {
        dst[lane] = apply(alu.op, dst[lane], alu.use_imm ? alu.imm : acc_(at.src)[lane]);
      }
    });
  }

  std::vector<int32_t> peek(Memory buffer, uint32_t index) const override {
    if (buffer == Memory::Param) return parameters_.peek(index);
    return (buffer == Memory::Inp ? inp_ : buffer == Memory::Wgt ? wgt_ : acc_).copy(index);
  }

 private:
  // Of element x in row y of a STORE.
  void requantise(const Store& store, uint32_t y, uint32_t x, std::byte* to) {
    const Requantise& how = *store.requantise;
    const requantiser::Settings settings = parameters_.settings();
    const uint32_t element = y * store.x_size + x;
    for (size_t lane = 0; lane < batch_ * block_; ++lane) {
      const auto channel = parameters_.channel(how.scales_at(y, x) * block_ + lane % block_);
      int8_t value = channel(acc_(store.sram_base + element)[lane], settings.narrow);
      if (how.addend) value = settings.addition(value, int8_t(acc_(*how.addend + element)[lane]));
      if (how.uses_table) value = parameters_.table()[value + 128];
      to[lane] = std::byte(value);
    }
  }

  size_t batch_;
  size_t block_;
  Elements inp_;
  Elements wgt_;
  Elements acc_;
  Parameters parameters_;
};

}  // namespace

std::unique_ptr<Datapath> make_reference_datapath(const Config& config) {
  return std::make_unique<Reference>(config);
}

}  // namespace vtakit::sim
