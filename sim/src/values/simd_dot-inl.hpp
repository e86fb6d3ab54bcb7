// The one step of a GEMM that differs between instruction sets: multiplying the values packed in a
// 32-bit word by those of another, and summing the products. Included once for each set.

#if defined(VTAKIT_SIMD_DOT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VTAKIT_SIMD_DOT_INL
#undef VTAKIT_SIMD_DOT_INL
#else
#define VTAKIT_SIMD_DOT_INL
#endif

#include <hwy/highway.h>

#define VTAKIT_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace vtakit::sim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL

// VNNI multiplies four unsigned bytes by four signed ones. Inputs are therefore kept with 128
// added, and the kernel subtracts what that adds to the sums.
template <class D>
class Dot {
 public:
  using V = hn::Vec<D>;
  static constexpr size_t kValuesPerWord = 4;
  static constexpr int32_t kInputBias = int32_t(0x80808080);
  static constexpr size_t kSumsInRegisters = 18;

  HWY_INLINE void clear() { sum_ = hn::Zero(D()); }

  /// One vector of words from int8 values.
  static HWY_INLINE V words(const int8_t* values) {
    return hn::BitCast(D(), hn::LoadU(hn::Repartition<int8_t, D>(), values));
  }
  /// Stores the words of a vector that has four int8 values in each lane: 4 / kValuesPerWord
  /// vectors.
  static HWY_INLINE void store_quads(V quads, int32_t* to) { hn::Store(quads, D(), to); }
  /// A word of inputs that are all `value`.
  static constexpr int32_t input_word(int8_t value) {
    return int32_t(uint8_t(value) * 0x01010101U) ^ kInputBias;
  }
  /// One vector of the inputs that these words hold, a lane each.
  static HWY_INLINE V inputs_in(const int32_t* words) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, D>(), reinterpret_cast<const uint8_t*>(words));
    return hn::Sub(hn::PromoteTo(D(), bytes), hn::Set(D(), 128));
  }
  // Highway 1.0.3 has no such operation, and does not enable the intrinsic.
  HWY_INLINE void add(V inputs, V weights) {
    asm("%{evex%} vpdpbusd %2, %1, %0" : "+v"(sum_.raw) : "v"(inputs.raw), "v"(weights.raw));
  }
  HWY_INLINE V total() const { return sum_; }

 private:
  V sum_;
};

#else

// Values are widened to int16, where even -128 x -128 twice is exact.
template <class D>
class Dot {
 public:
  using V = hn::Vec<D>;
  static constexpr size_t kValuesPerWord = 2;
  static constexpr int32_t kInputBias = 0;
  static constexpr size_t kSumsInRegisters = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3 ? 16
                                             : HWY_ARCH_X86                         ? 12
                                                                                    : 10;

#if HWY_ARCH_ARM
  // GCC would compile an implicit one without NEON, and could not inline the vectors' own into it.
  HWY_INLINE Dot() {}
#endif

  HWY_INLINE void clear() { low_ = high_ = hn::Zero(D()); }

  static HWY_INLINE V words(const int8_t* values) {
    return hn::BitCast(D(),
                       hn::PromoteTo(Halves(), hn::LoadU(hn::Rebind<int8_t, Halves>(), values)));
  }
  static HWY_INLINE void store_quads(V quads, int32_t* to) {
    // Each value goes to both bytes of a half, and a shift makes the upper one its sign.
    alignas(16) static constexpr uint8_t kPairs[2][16]{
        {0, 0, 1, 1, 4, 4, 5, 5, 8, 8, 9, 9, 12, 12, 13, 13},
        {2, 2, 3, 3, 6, 6, 7, 7, 10, 10, 11, 11, 14, 14, 15, 15}};
    const hn::Repartition<uint8_t, D> bytes;
    VTAKIT_UNROLLED for (size_t pair = 0; pair < 2; ++pair) {
      const auto doubled =
          hn::TableLookupBytes(hn::BitCast(bytes, quads), hn::LoadDup128(bytes, kPairs[pair]));
      hn::Store(hn::BitCast(D(), hn::ShiftRight<8>(hn::BitCast(Halves(), doubled))), D(),
                to + pair * hn::MaxLanes(D()));
    }
  }
  static constexpr int32_t input_word(int8_t value) { return int32_t(uint16_t(value) * 0x10001U); }
  static HWY_INLINE V inputs_in(const int32_t* words) {
    const hn::Rebind<int16_t, D> halves;
    const hn::Repartition<uint8_t, decltype(halves)> bytes;  // Which may alias the words.
    return hn::PromoteTo(
        D(), hn::BitCast(halves, hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(words))));
  }
  HWY_INLINE void add(V inputs, V weights) {
    low_ = hn::ReorderWidenMulAccumulate(D(), hn::BitCast(Halves(), inputs),
                                         hn::BitCast(Halves(), weights), low_, high_);
#if HWY_ARCH_X86
    // Or the compiler would put off the additions, and run out of registers for the products.
    asm("" : "+v"(low_.raw));
#endif
  }
  HWY_INLINE V total() const { return hn::RearrangeToOddPlusEven(low_, high_); }

 private:
  using Halves = hn::Repartition<int16_t, D>;
  V low_;
  V high_;
};

#endif

}  // namespace vtakit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
