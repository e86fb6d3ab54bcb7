// The datapath in vector instructions. Highway includes this file once for each instruction set.
//
// Inputs and weights are rearranged as they are loaded, so that a GEMM step is nothing but
// "broadcast a word of inputs, multiply by a vector of weights, add": no sums across lanes.

#define HWY_WANT_AVX3_DL
// Vectors of unknown length cannot be array elements; those processors have NEON or the reference.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <algorithm>
#include <cstring>

#include "values/diagonals.hpp"
#include "values/gemm_plan.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/sim/datapath.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/simd_datapath.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#include "values/simd_dot-inl.hpp"
#include "values/simd_requantiser-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vtakit::sim::HWY_NAMESPACE {
namespace {

#define VTAKIT_UNROLLED _Pragma("GCC unroll 16")

template <size_t kBlock>
class SimdDatapath final : public Datapath {
  using D = hn::CappedTag<int32_t, kBlock>;
  using V = hn::Vec<D>;
  using Words = hwy::AlignedFreeUniquePtr<int32_t[]>;
  static constexpr size_t kLanes = hn::MaxLanes(D());
  static constexpr size_t kPerWord = Dot<D>::kValuesPerWord;
  static constexpr size_t kRowWords = kBlock / kPerWord;
  static constexpr size_t kTileWords = kBlock * kRowWords;
  static constexpr int32_t kBias = Dot<D>::kInputBias;
  // The sums held in registers: up to kMostRows rows of kColumns vectors.
  static constexpr size_t kColumns = std::min<size_t>(kBlock / kLanes, 2);
  static constexpr size_t kMostRows =
      std::min<size_t>(Dot<D>::kSumsInRegisters / kColumns - (kBias != 0 ? 1 : 0), 8);

 public:
  explicit SimdDatapath(const Config& config)
      : batch_(config.batch()),
        lanes_(config.lanes()),
        inp_(filled(config.depth(Memory::Inp) * batch_ * kRowWords, kBias)),
        wgt_(filled(config.depth(Memory::Wgt) * kTileWords, 0)),
        acc_(filled(config.depth(Memory::Acc) * lanes_, 0)),
        plan_(config),
        diagonals_(config),
        requantiser_(config) {}

  std::string instruction_set() const override { return hwy::TargetName(HWY_TARGET); }

  void load(const Load& load, HostRows from) override {
    switch (load.memory) {
      case Memory::Inp:
        return load_rows<copy_inputs>(load, from, inp_.get(), batch_ * kRowWords,
                                      Dot<D>::input_word(load.fill.value_or(0)));
      case Memory::Wgt:
        if (diagonals_.are_in_use()) diagonals_.forget(load);
        return load_rows<copy_weights>(load, from, wgt_.get(), kTileWords, 0);
      case Memory::Diagonal: return load_diagonals(load, from);
      case Memory::Param: return requantiser_.load(load, from);
      case Memory::Acc: return load_rows<copy_words>(load, from, acc_.get(), lanes_, 0);
      default: return load_rows<widen_bytes>(load, from, acc_.get(), lanes_, 0);
    }
  }

  void store(const Store& store, HostRows to) override {
    if (store.requantise) return requantiser_.store(store, acc_.get(), to);
    const hn::Rebind<uint8_t, D> bytes;
    const size_t count = store.x_size * lanes_;
    const int32_t* from = &acc_[store.sram_base * lanes_];
    for (uint32_t y = 0; y < store.y_size; ++y, from += count) {
      auto* row = reinterpret_cast<uint8_t*>(to.data + y * to.stride);
      for (size_t i = 0; i < count; i += kLanes) {
        // Not TruncateTo, which Highway 1.0.3 gets wrong on AVX3_DL.
        const V low = hn::And(hn::Load(D(), from + i), hn::Set(D(), 0xFF));
        hn::StoreU(hn::DemoteTo(bytes, low), bytes, row + i);
      }
    }
  }

  void gemm(const Gemm& gemm, std::span<const MicroOp> uops) override {
    if (gemm.reset) return update<Reset, false>(gemm, uops, 0);
    if (diagonals_.are_in_use() && diagonals_.serve(gemm, uops))
      return multiply_diagonals(gemm, uops);
    if (uops.size() == 1 && gemm.combine == Combine::Add) {
      if (gemm.outer.count == 1 && gemm.inner.count == 1)
        return multiply_into_one<true>(gemm, uops[0]);
      if (batch_ == 1 && gemm.outer.dst == 0 && gemm.inner.dst == 0)
        return multiply_into_one<false>(gemm, uops[0]);
    }
    multiply_planned(gemm, uops);
  }

  void alu(const Alu& alu, std::span<const MicroOp> uops) override {
    switch (alu.op) {
      case AluOp::Min: return update<Min>(alu, uops);
      case AluOp::Max: return update<Max>(alu, uops);
      case AluOp::Add: return update<Add>(alu, uops);
      case AluOp::Shr: return update<Shr>(alu, uops);
      case AluOp::Mul: return update<Mul>(alu, uops);
    }
  }

  std::vector<int32_t> peek(Memory buffer, uint32_t index) const override {
    if (buffer == Memory::Param) return requantiser_.peek(index);
    if (buffer == Memory::Acc) return {&acc_[index * lanes_], &acc_[index * lanes_] + lanes_};
    std::vector<int32_t> values(buffer == Memory::Inp ? lanes_ : kBlock * kBlock);
    for (size_t i = 0; i < values.size(); ++i) {
      const int32_t word = buffer == Memory::Inp
                               ? inp_[(index * lanes_ + i) / kPerWord] ^ kBias
                               : wgt_[index * kTileWords + weight_word(i / kBlock, i % kBlock)];
      values[i] = word << (24 - i % kPerWord * 32 / kPerWord) >> 24;
    }
    return values;
  }

 private:
  static Words filled(size_t count, int32_t value) {
    Words words = hwy::AllocateAligned<int32_t>(count);
    if (!words) throw std::bad_alloc();
    std::fill_n(words.get(), count, value);
    return words;
  }

  // Where in its element the weight from input `in` to output `out` lies.
  static constexpr size_t weight_word(size_t out, size_t in) {
    return (out / kLanes * kRowWords + in / kPerWord) * kLanes + out % kLanes;
  }

  // Loads. Each of these turns values from DRAM into `count` words of a buffer.

  template <auto kCopy>
  static HWY_INLINE void load_rows(const Transfer& load, HostRows from, int32_t* buffer,
                                   size_t element_words, int32_t zero) {
    if (load.y_size != 1 || load.pad.any())
      return load_tile<kCopy>(load, from, buffer, element_words, zero);
    kCopy(reinterpret_cast<const int8_t*>(from.data), buffer + load.sram_base * element_words,
          load.x_size * element_words);
  }

  template <auto kCopy>
  static HWY_NOINLINE void load_tile(const Transfer& load, HostRows from, int32_t* buffer,
                                     size_t element_words, int32_t zero) {
    const size_t count = load.x_size * element_words;
    const auto* values = reinterpret_cast<const int8_t*>(from.data);
    for_each_part(
        load,
        [&](uint32_t index, uint32_t elements) HWY_ATTR {
          std::fill_n(buffer + index * element_words, elements * element_words, zero);
        },
        [&](uint32_t index, uint32_t y)
            HWY_ATTR { kCopy(values + y * from.stride, buffer + index * element_words, count); });
  }

  static HWY_INLINE void copy_words(const int8_t* from, int32_t* to, size_t count) {
    std::memcpy(to, from, count * sizeof(int32_t));
  }

  static HWY_INLINE void widen_bytes(const int8_t* from, int32_t* to, size_t count) {
    for (size_t i = 0; i < count; i += kLanes) {
      hn::Store(hn::PromoteTo(D(), hn::LoadU(hn::Rebind<int8_t, D>(), from + i)), D(), to + i);
    }
  }

  static HWY_INLINE void copy_inputs(const int8_t* from, int32_t* to, size_t count) {
    using Row = hn::CappedTag<int32_t, kRowWords>;
    size_t i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      hn::StoreU(hn::Xor(Dot<D>::words(from + i * kPerWord), hn::Set(D(), kBias)), D(), to + i);
    }
    for (; i < count; i += hn::MaxLanes(Row())) {
      const auto words = Dot<Row>::words(from + i * kPerWord);
      hn::StoreU(hn::Xor(words, hn::Set(Row(), kBias)), Row(), to + i);
    }
  }

  // Transposes kLanes outputs at a time from [output][word] to [word][output], by dealing the
  // words into even and odd ones again and again.
  static HWY_INLINE void copy_weights(const int8_t* from, int32_t* to, size_t count) {
    for (size_t i = 0; i < count; i += kRowWords * kLanes) {
      V vectors[kRowWords];
      VTAKIT_UNROLLED for (size_t v = 0; v < kRowWords; ++v) {
        vectors[v] = Dot<D>::words(from + (i + v * kLanes) * kPerWord);
      }
      VTAKIT_UNROLLED for (size_t sorted = 1; sorted < kRowWords; sorted *= 2) {
        V dealt[kRowWords];
        VTAKIT_UNROLLED for (size_t v = 0; v < kRowWords / 2; ++v) {
          dealt[v] = hn::ConcatEven(D(), vectors[2 * v + 1], vectors[2 * v]);
          dealt[v + kRowWords / 2] = hn::ConcatOdd(D(), vectors[2 * v + 1], vectors[2 * v]);
        }
        VTAKIT_UNROLLED for (size_t v = 0; v < kRowWords; ++v) vectors[v] = dealt[v];
      }
      VTAKIT_UNROLLED for (size_t v = 0; v < kRowWords; ++v) {
        hn::Store(vectors[v], D(), to + i + v * kLanes);
      }
    }
  }

  // The whole matrices are kept too, for a GEMM that mixes them with others.
  HWY_NOINLINE void load_diagonals(const Transfer& load, HostRows from) {
    constexpr size_t kValueBits = 32 / kPerWord;
    diagonals_.load(load, from);
    std::fill_n(&wgt_[load.sram_base * kTileWords], load.sram_count() * kTileWords, 0);
    for (size_t index = load.sram_base; index < load.sram_base + load.sram_count(); ++index) {
      VTAKIT_UNROLLED for (size_t i = 0; i < kBlock; ++i) {
        const uint32_t bits = diagonals_.values()[index * kBlock + i] & ((1 << kValueBits) - 1);
        wgt_[index * kTileWords + weight_word(i, i)] = int32_t(bits << i % kPerWord * kValueBits);
      }
    }
  }

  // GEMM.

  static HWY_INLINE void combine_into(int32_t* lanes, V product, Combine how) {
    if (how == Combine::Add) product = hn::Add(hn::Load(D(), lanes), product);
    if (how == Combine::Max) product = hn::Max(hn::Load(D(), lanes), product);
    hn::Store(product, D(), lanes);
  }

  // Without any planning, for programs that spend an instruction on each output.
  template <bool kOneStep>
  HWY_NOINLINE void multiply_into_one(const Gemm& gemm, const MicroOp& uop) {
    constexpr size_t kWays = kOneStep ? 1 : std::min<size_t>(kRowWords, 4);
    const size_t element_words = batch_ * kRowWords;
    for (size_t lane = 0; lane < lanes_; lane += kLanes) {
      Dot<D> sums[kWays];
      Dot<D> biases[kWays];
      VTAKIT_UNROLLED for (size_t way = 0; way < kWays; ++way) sums[way].clear(),
          biases[way].clear();
      const int32_t* inputs = &inp_[uop.src * element_words + lane / kBlock * kRowWords];
      const int32_t* tiles = &wgt_[uop.wgt * kTileWords + lane % kBlock * kRowWords];
      for (size_t o = 0; o < (kOneStep ? 1 : gemm.outer.count); ++o) {
        size_t src = o * gemm.outer.src * element_words;
        size_t wgt = o * gemm.outer.wgt * kTileWords;
        for (uint32_t i = kOneStep ? 1 : gemm.inner.count; i != 0; --i) {
          VTAKIT_UNROLLED for (size_t word = 0; word < kRowWords; ++word) {
            const V weights = hn::Load(D(), tiles + wgt + word * kLanes);
            sums[word % kWays].add(hn::Set(D(), inputs[src + word]), weights);
            if (kBias != 0) biases[word % kWays].add(hn::Set(D(), kBias), weights);
          }
          src += gemm.inner.src * element_words;
          wgt += gemm.inner.wgt * kTileWords;
        }
      }
      int32_t* acc = &acc_[uop.dst * lanes_ + lane];
      V sum = hn::Load(D(), acc);
      VTAKIT_UNROLLED for (size_t way = 0; way < kWays; ++way) {
        sum = hn::Add(sum, hn::Sub(sums[way].total(), biases[way].total()));
      }
      hn::Store(sum, D(), acc);
    }
  }

  HWY_NOINLINE void multiply_planned(const Gemm& gemm, std::span<const MicroOp> uops) {
    plan_.prepare(gemm, uops, gemm.combine == Combine::Add);
    combine_ = gemm.combine;
    plan_.for_each_group([&](const MicroOp& origin, std::span<const MicroOp> terms)
                             HWY_ATTR { multiply<kMostRows>(origin, terms, plan_.rows()); });
  }

  // Takes the rows in blocks of nearly equal height, since a short block wastes the multipliers.
  template <size_t kRows>
  HWY_INLINE void multiply(const MicroOp& origin, std::span<const MicroOp> terms,
                           std::span<const GemmPlan::Row> rows) {
    if (rows.size() == 1) return multiply_block<1>(origin, terms, rows.data());
    const size_t blocks = (rows.size() + kMostRows - 1) / kMostRows;
    size_t done = 0;
    for (size_t left = blocks; left != 0 && rows.size() - done > (kRows - 1) * left; --left) {
      multiply_block<kRows>(origin, terms, &rows[done]);
      done += kRows;
    }
    if constexpr (kRows > 1) {
      if (done != rows.size()) multiply<kRows - 1>(origin, terms, rows.subspan(done));
    }
  }

  template <size_t kRows>
  HWY_NOINLINE void multiply_block(const MicroOp& origin, std::span<const MicroOp> terms,
                                   const GemmPlan::Row* rows) {
    // Few rows leave registers over: split their sums, so that additions need not wait in line.
    constexpr size_t kWays =
        kRows * kColumns <= 2 ? std::min<size_t>(kRowWords, 4 / (kRows * kColumns)) : 1;
    const size_t element_words = batch_ * kRowWords;
    const Loop& outer = plan_.sums()[0];
    const Loop& inner = plan_.sums()[1];
    const int32_t* inputs[kRows];
    VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) inputs[r] = &inp_[rows[r].src * kRowWords];

    for (size_t column = 0; column < kBlock; column += kColumns * kLanes) {
      Dot<D> sums[kRows + 1][kColumns][kWays];  // The extra row sums the inputs' bias.
      // Not by a constructor: its loop would keep the array out of the registers.
      VTAKIT_UNROLLED for (size_t r = 0; r <= kRows; ++r) {
        VTAKIT_UNROLLED for (size_t i = 0; i < kColumns * kWays; ++i) sums[r][i / kWays][i % kWays]
            .clear();
      }
      for (uint32_t o = 0; o < outer.count; ++o) {
        uint32_t src = origin.src + o * outer.src;
        uint32_t wgt = origin.wgt + o * outer.wgt;
        for (uint32_t i = 0; i < inner.count; ++i, src += inner.src, wgt += inner.wgt) {
          for (const MicroOp& term : terms) {
            const size_t at = (src + term.src) * element_words;
            const int32_t* tile = &wgt_[(wgt + term.wgt) * kTileWords + column * kRowWords];
            _Pragma("GCC unroll 4") for (size_t first = 0; first < kRowWords; first += kWays) {
              VTAKIT_UNROLLED for (size_t way = 0; way < kWays; ++way) {
                V weights[kColumns];
                VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
                  weights[c] = hn::Load(D(), tile + (c * kRowWords + first + way) * kLanes);
                }
                VTAKIT_UNROLLED for (size_t r = 0; r < kRows + (kBias != 0 ? 1 : 0); ++r) {
                  const V word = hn::Set(D(), r < kRows ? inputs[r][at + first + way] : kBias);
                  VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
                    sums[r][c][way].add(word, weights[c]);
                  }
                }
              }
            }
          }
        }
      }
      int32_t* acc = &acc_[(origin.dst + terms[0].dst) * lanes_ + column];
      const Combine how = combine_;
      VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
          V sum = hn::Zero(D());
          VTAKIT_UNROLLED for (size_t way = 0; way < kWays; ++way) {
            sum = hn::Add(sum, hn::Sub(sums[r][c][way].total(), sums[kRows][c][way].total()));
          }
          combine_into(acc + rows[r].dst * kBlock + c * kLanes, sum, how);
        }
      }
    }
  }

  HWY_NOINLINE void multiply_diagonals(const Gemm& gemm, std::span<const MicroOp> uops) {
    plan_.prepare(gemm, uops, gemm.combine != Combine::Assign);
    combine_ = gemm.combine;
    plan_.for_each_group([&](const MicroOp& origin, std::span<const MicroOp> terms) HWY_ATTR {
      if (combine_ == Combine::Max) return scale_rows<true>(origin, terms);
      scale_rows<false>(origin, terms);
    });
  }

  template <bool kTakesMax>
  HWY_NOINLINE void scale_rows(const MicroOp& origin, std::span<const MicroOp> terms) {
    constexpr size_t kRows = 4;
    const std::span<const GemmPlan::Row> rows = plan_.rows();
    size_t done = 0;
    for (; done + kRows <= rows.size(); done += kRows) {
      scale_block<kTakesMax, kRows>(origin, terms, &rows[done]);
    }
    for (; done < rows.size(); ++done) scale_block<kTakesMax, 1>(origin, terms, &rows[done]);
  }

  template <bool kTakesMax, size_t kRows>
  HWY_INLINE void scale_block(const MicroOp& origin, std::span<const MicroOp> terms,
                              const GemmPlan::Row* rows) {
    const size_t element_words = batch_ * kRowWords;
    const Loop& outer = plan_.sums()[0];
    const Loop& inner = plan_.sums()[1];
    const Combine how = combine_;
    for (size_t column = 0; column < kBlock; column += kColumns * kLanes) {
      const int32_t* inputs[kRows];
      V results[kRows][kColumns];
      VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        inputs[r] = &inp_[rows[r].src * kRowWords + column / kPerWord];
        VTAKIT_UNROLLED for (V& result : results[r]) result =
            hn::Set(D(), kTakesMax ? INT32_MIN : 0);
      }
      for (uint32_t o = 0; o < outer.count; ++o) {
        uint32_t src = origin.src + o * outer.src;
        uint32_t wgt = origin.wgt + o * outer.wgt;
        for (uint32_t i = 0; i < inner.count; ++i, src += inner.src, wgt += inner.wgt) {
          for (const MicroOp& term : terms) {
            const size_t at = (src + term.src) * element_words;
            const int32_t* diagonal = diagonals_.values() + (wgt + term.wgt) * kBlock + column;
            VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
              const V weights = hn::LoadU(D(), diagonal + c * kLanes);
              VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
                const V product =
                    hn::Mul(Dot<D>::inputs_in(inputs[r] + at + c * kLanes / kPerWord), weights);
                V& result = results[r][c];
                result = kTakesMax ? hn::Max(result, product) : hn::Add(result, product);
              }
            }
          }
        }
      }
      int32_t* acc = &acc_[(origin.dst + terms[0].dst) * lanes_ + column];
      VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
          combine_into(acc + rows[r].dst * kBlock + c * kLanes, results[r][c], how);
        }
      }
    }
  }

  // The ALU, and resets.

  // clang-format off
  struct Reset { static HWY_INLINE V of(V /*a*/, V /*b*/) { return hn::Zero(D()); } };
  struct Min { static HWY_INLINE V of(V a, V b) { return hn::Min(a, b); } };
  struct Max { static HWY_INLINE V of(V a, V b) { return hn::Max(a, b); } };
  struct Add { static HWY_INLINE V of(V a, V b) { return hn::Add(a, b); } };
  struct Mul { static HWY_INLINE V of(V a, V b) { return hn::Mul(a, b); } };
  // clang-format on
  struct Shr {
    static HWY_INLINE V of(V a, V b) {
      const V zero = hn::Zero(D());
      const V right = hn::Min(hn::Max(b, zero), hn::Set(D(), 31));
      const V left = hn::Neg(hn::Max(hn::Min(b, zero), hn::Set(D(), -31)));
      return hn::IfThenZeroElse(hn::Lt(b, hn::Set(D(), -31)), hn::Shl(hn::Shr(a, right), left));
    }
  };

  template <class Op>
  HWY_INLINE void update(const Alu& alu, std::span<const MicroOp> uops) {
    return alu.use_imm ? update<Op, false>(alu, uops, alu.imm) : update<Op, true>(alu, uops, 0);
  }

  template <class Op, bool kHasSource>
  HWY_NOINLINE void update(const LoopNest& nest, std::span<const MicroOp> uops, int32_t immediate) {
    const V constant = hn::Set(D(), immediate);
    const size_t lanes = lanes_;
    const Loop outer = nest.outer;
    const Loop inner = nest.inner;
    int32_t* acc = acc_.get();
    for (uint32_t o = 0; o < outer.count; ++o) {
      uint32_t dst = o * outer.dst;
      uint32_t src = o * outer.src;
      for (uint32_t i = 0; i < inner.count; ++i, dst += inner.dst, src += inner.src) {
        for (const MicroOp& uop : uops) {
          const size_t to = (dst + uop.dst) * lanes;
          const size_t from = (src + uop.src) * lanes;
          for (size_t lane = 0; lane < lanes; lane += kLanes) {
            const V b = kHasSource ? hn::Load(D(), acc + from + lane) : constant;
            hn::Store(Op::of(hn::Load(D(), acc + to + lane), b), D(), acc + to + lane);
          }
        }
      }
    }
  }

  size_t batch_;
  size_t lanes_;
  Words inp_;  // [element][row][word]
  Words wgt_;  // [element][output / kLanes][word][output % kLanes]
  Words acc_;
  GemmPlan plan_;
  Combine combine_ = Combine::Add;  // Of the planned GEMM.
  Diagonals diagonals_;
  SimdRequantiser<D> requantiser_;
};

std::unique_ptr<Datapath> make(const Config& config) {
  switch (config.block()) {
    case 8: return std::make_unique<SimdDatapath<8>>(config);
    case 16: return std::make_unique<SimdDatapath<16>>(config);
    case 32: return std::make_unique<SimdDatapath<32>>(config);
    case 64: return std::make_unique<SimdDatapath<64>>(config);
    default: return make_reference_datapath(config);
  }
}

}  // namespace
}  // namespace vtakit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#else

namespace vtakit::sim::HWY_NAMESPACE {
namespace {
std::unique_ptr<Datapath> make(const Config& config) { return make_reference_datapath(config); }
}  // namespace
}  // namespace vtakit::sim::HWY_NAMESPACE

#endif

#if HWY_ONCE
namespace vtakit::sim {

HWY_EXPORT(make);

std::unique_ptr<Datapath> make_simd_datapath(const Config& config) {
  return HWY_DYNAMIC_DISPATCH(make)(config);
}

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
  }
  return names;
}

std::unique_ptr<Datapath> make_simd_datapath(const Config& config, const std::string& target) {
  for (const int64_t bit : hwy::SupportedAndGeneratedTargets()) {
    if (target != hwy::TargetName(bit)) continue;
    hwy::ChosenTarget chosen;
    chosen.Update(bit);
    const size_t entries = std::size(HWY_DISPATCH_TABLE(make));  // One, in a build for one set.
    return HWY_DISPATCH_TABLE(make)[std::min(chosen.GetIndex(), entries - 1)](config);
  }
  throw Error("no kernels for the instruction set " + target + " run on this processor");
}

}  // namespace vtakit::sim
#endif
