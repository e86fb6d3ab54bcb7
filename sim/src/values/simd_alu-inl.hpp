// The ALU, and resets, in vector instructions. Included once for each instruction set.

#if defined(VTAKIT_SIMD_ALU_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VTAKIT_SIMD_ALU_INL
#undef VTAKIT_SIMD_ALU_INL
#else
#define VTAKIT_SIMD_ALU_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <span>

#include "values/simd_buffers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vtakit::sim::HWY_NAMESPACE {

template <size_t kBlock>
class SimdAlu {
  using Buffers = SimdBuffers<kBlock>;
  using D = typename Buffers::D;
  using V = hn::Vec<D>;

 public:
  explicit SimdAlu(Buffers& buffers) : acc_(buffers.accumulators()), lanes_(buffers.lanes()) {}

  HWY_NOINLINE void reset(const LoopNest& nest, std::span<const MicroOp> uops) const {
    update<Reset, false>(nest, uops, 0);
  }

  HWY_INLINE void run(const Alu& alu, std::span<const MicroOp> uops) const {
    switch (alu.op) {
      case AluOp::Min: return update<Min>(alu, uops);
      case AluOp::Max: return update<Max>(alu, uops);
      case AluOp::Add: return update<Add>(alu, uops);
      case AluOp::Mul: return update<Mul>(alu, uops);
      case AluOp::Shr:
        if (!alu.use_imm) return update<Shr, true>(alu, uops, 0);
        if (alu.imm >= 0) return update<Right, false>(alu, uops, std::min(alu.imm, 31));
        return update<Mul, false>(alu, uops, alu.imm > -32 ? 1 << -alu.imm : 0);
    }
  }

 private:
  // clang-format off
  struct Reset { static HWY_INLINE V of(V /*a*/, V /*b*/) { return hn::Zero(D()); } };
  struct Min { static HWY_INLINE V of(V a, V b) { return hn::Min(a, b); } };
  struct Max { static HWY_INLINE V of(V a, V b) { return hn::Max(a, b); } };
  struct Add { static HWY_INLINE V of(V a, V b) { return hn::Add(a, b); } };
  struct Mul { static HWY_INLINE V of(V a, V b) { return hn::Mul(a, b); } };
  struct Right { static HWY_INLINE V of(V a, V b) { return hn::Shr(a, b); } };  // By 0 to 31.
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
  HWY_INLINE void update(const Alu& alu, std::span<const MicroOp> uops) const {
    return alu.use_imm ? update<Op, false>(alu, uops, alu.imm) : update<Op, true>(alu, uops, 0);
  }

  template <class Op, bool kHasSource>
  HWY_INLINE void update(const LoopNest& nest, std::span<const MicroOp> uops,
                         int32_t immediate) const {
    if (uops.size() != 1) return update_many<Op, kHasSource>(nest, uops, immediate);
    int32_t* to = acc_ + uops[0].dst * lanes_;
    const int32_t* from = kHasSource ? acc_ + uops[0].src * lanes_ : nullptr;
    if (nest.outer.count != 1 || nest.inner.count != 1) {
      return update_strided<Op, kHasSource>(nest, to, from, immediate);
    }
    update_run<Op, kHasSource>(to, from, lanes_, hn::Set(D(), immediate));
  }

  // `count` consecutive lanes, in whole blocks.
  template <class Op, bool kHasSource>
  static HWY_INLINE void update_run(int32_t* to, const int32_t* from, size_t count, V constant) {
    size_t first = 0;
    do {
      VTAKIT_UNROLLED for (size_t lane = 0; lane < kBlock; lane += Buffers::kLanes) {
        const V b = kHasSource ? hn::Load(D(), from + first + lane) : constant;
        hn::Store(Op::of(hn::Load(D(), to + first + lane), b), D(), to + first + lane);
      }
    } while ((first += kBlock) != count);
  }

  // Two loops around a single micro-op. Without a source, the order of the steps does not matter.
  template <class Op, bool kHasSource>
  HWY_NOINLINE void update_strided(const LoopNest& nest, int32_t* to, const int32_t* from,
                                   int32_t immediate) const {
    const V constant = hn::Set(D(), immediate);
    const size_t lanes = lanes_;
    const bool swaps = nest.inner.count == 1 || (!kHasSource && nest.outer.dst == 1 &&
                                                 nest.outer.count > 1 && nest.inner.dst != 1);
    const Loop outer = swaps ? nest.inner : nest.outer;
    const Loop inner = swaps ? nest.outer : nest.inner;
    const bool is_dense = inner.dst == 1 && (!kHasSource || inner.src == 1);
    const size_t runs = is_dense ? 1 : inner.count;
    const size_t count = is_dense ? inner.count * lanes : lanes;
    for (size_t o = 0; o < outer.count; ++o) {
      size_t dst = o * outer.dst * lanes;
      size_t src = o * outer.src * lanes;
      for (size_t i = 0; i < runs; ++i, dst += inner.dst * lanes, src += inner.src * lanes) {
        update_run<Op, kHasSource>(to + dst, kHasSource ? from + src : nullptr, count, constant);
      }
    }
  }

  template <class Op, bool kHasSource>
  HWY_NOINLINE void update_many(const LoopNest& nest, std::span<const MicroOp> uops,
                                int32_t immediate) const {
    constexpr uint32_t kLongLoops = 16;
    if (!kHasSource && nest.outer.count * nest.inner.count >= kLongLoops) {
      for (const MicroOp& uop : uops) {
        update_strided<Op, kHasSource>(nest, acc_ + uop.dst * lanes_, nullptr, immediate);
      }
      return;
    }
    const V constant = hn::Set(D(), immediate);
    const size_t lanes = lanes_;
    const Loop outer = nest.outer;
    const Loop inner = nest.inner;
    int32_t* acc = acc_;
    for (uint32_t o = 0; o < outer.count; ++o) {
      uint32_t dst = o * outer.dst;
      uint32_t src = o * outer.src;
      for (uint32_t i = 0; i < inner.count; ++i, dst += inner.dst, src += inner.src) {
        for (const MicroOp& uop : uops) {
          const int32_t* from = kHasSource ? acc + (src + uop.src) * lanes : nullptr;
          update_run<Op, kHasSource>(acc + (dst + uop.dst) * lanes, from, lanes, constant);
        }
      }
    }
  }

  int32_t* acc_;
  size_t lanes_;
};

}  // namespace vtakit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
