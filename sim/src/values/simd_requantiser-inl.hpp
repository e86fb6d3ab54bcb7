// The requantising STORE in vector instructions. Included once for each instruction set.

#if defined(VTAKIT_SIMD_REQUANTISER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VTAKIT_SIMD_REQUANTISER_INL
#undef VTAKIT_SIMD_REQUANTISER_INL
#else
#define VTAKIT_SIMD_REQUANTISER_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstring>
#include <vector>

#include "values/parameters.hpp"
#include "values/simd_dot-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vtakit::sim::HWY_NAMESPACE {

/// D is a vector of int32 that is no longer than a block.
template <class D>
class SimdRequantiser {
  using V = hn::Vec<D>;
  using Floats = hn::Rebind<float, D>;
  using F = hn::Vec<Floats>;
  static constexpr size_t kLanes = hn::MaxLanes(D());
  static constexpr size_t kLongestVector = 64;  // In bytes.

 public:
  explicit SimdRequantiser(const Config& config)
      : block_(config.block()),
        lanes_(config.lanes()),
        parameters_(config),
        biases_(config.table_index()),
        scales_(config.table_index()),
        zeros_(config.table_index()) {}

  std::vector<int32_t> peek(uint32_t index) const { return parameters_.peek(index); }

  HWY_NOINLINE void load(const Transfer& load, HostRows from) {
    parameters_.load(load, from);
    const size_t end = std::min<size_t>(load.sram_base + load.sram_count(), biases_.size());
    for (size_t i = load.sram_base / kLanes * kLanes; i < end; i += kLanes) unpack_channels(i);
  }

  /// `acc` is the whole buffer of accumulators.
  HWY_NOINLINE void store(const Store& store, const int32_t* acc, HostRows to) {
    const size_t row_bytes = store.x_size * lanes_;
    const size_t bytes = store.y_size * row_bytes;
    const bool uses_table = store.requantise->uses_table;
    // Rows may be shorter than a vector of bytes, so the table is applied to all of them at once.
    if (uses_table) staged_.resize(std::max(staged_.size(), bytes + kLongestVector));
    const HostRows rows = uses_table ? HostRows{staged_.data(), row_bytes} : to;
    if (store.requantise->addend) {
      requantise<true>(store, acc, rows);
    } else {
      requantise<false>(store, acc, rows);
    }
    if (!uses_table) return;
    look_up(reinterpret_cast<uint8_t*>(staged_.data()), bytes);
    for (size_t y = 0; y < store.y_size; ++y) {
      std::memcpy(to.data + y * to.stride, &staged_[y * row_bytes], row_bytes);
    }
  }

 private:
  template <requantiser::Bits kField>
  static HWY_INLINE V signed_field(V low_words, V high_words) {
    const V words = kField.lsb < 32 ? low_words : high_words;
    return hn::ShiftRight<32 - kField.width>(
        hn::ShiftLeft<32 - kField.lsb % 32 - kField.width>(words));
  }

  HWY_INLINE void unpack_channels(size_t first) {
    using namespace requantiser;
    constexpr int kExponentOfOne = 127;
    constexpr int kFractionBits = 23;
    const auto* bytes = reinterpret_cast<const uint8_t*>(&parameters_.channel_records()[first]);
    const hn::Repartition<uint8_t, D> as_bytes;
    const V lower = hn::BitCast(D(), hn::LoadU(as_bytes, bytes));
    const V upper = hn::BitCast(D(), hn::LoadU(as_bytes, bytes + kLanes * sizeof(int32_t)));
    const V low = hn::ConcatEven(D(), upper, lower);
    const V high = hn::ConcatOdd(D(), upper, lower);

    const V shift = hn::And(signed_field<kShift>(low, high), hn::Set(D(), (1 << kShiftBits) - 1));
    const V exponent = hn::Sub(hn::Set(D(), kExponentOfOne - kLeastShift), shift);
    const F power = hn::BitCast(Floats(), hn::ShiftLeft<kFractionBits>(exponent));
    const F multiplier = hn::ConvertTo(Floats(), signed_field<kMultiplier>(low, high));
    hn::StoreU(hn::Mul(multiplier, power), Floats(), &scales_[first]);
    hn::StoreU(signed_field<kBias>(low, high), D(), &biases_[first]);
    hn::StoreU(signed_field<kZero>(low, high), D(), &zeros_[first]);
  }

  static HWY_INLINE V clamp(V value, int32_t lowest, int32_t highest) {
    return hn::Min(hn::Max(value, hn::Set(D(), lowest)), hn::Set(D(), highest));
  }

  // Pointers into the unpacked channels, which can stay in registers while bytes are stored.
  struct Channels {
    const int32_t* biases;
    const float* scales;
    const int32_t* zeros;
  };

#if HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)

  // The first stage, exactly, in floats. A sum and a scale both fit one, and a fused multiply-add
  // rounds only once. Near kPivot the floats are the integers, and so are their bits. A product too
  // large for that stays on its own side of the clamp.
  HWY_INLINE V scale(const int32_t* sums, const Channels& channels, size_t channel,
                     const requantiser::Narrowing& narrow) const {
    constexpr float kPivot = 3 << 22;
    constexpr auto kPivotBits = std::bit_cast<int32_t>(kPivot);
    constexpr int32_t kLimit = 1 << (requantiser::kSumBits - 1);
    const V saturated = clamp(hn::Load(D(), sums), -kLimit, kLimit - 1);
    const F sum =
        hn::ConvertTo(Floats(), hn::Add(saturated, hn::LoadU(D(), channels.biases + channel)));
    const F factor = hn::LoadU(Floats(), channels.scales + channel);
    const F even = hn::MulAdd(sum, factor, hn::Set(Floats(), kPivot));
    V whole = hn::Add(hn::BitCast(D(), even), hn::LoadU(D(), channels.zeros + channel));

    if (narrow.rounding != Rounding::HalfEven) {
      // The sign of a fused multiply-add is exact, and tells whether to take the other neighbour.
      const F zero = hn::Zero(Floats());
      const F half = hn::Set(Floats(), narrow.rounding == Rounding::Nearest ? 0.5F : 0.0F);
      const F rounded = hn::Sub(even, hn::Set(Floats(), kPivot));
      const F excess = hn::MulSub(sum, factor, hn::Add(rounded, half));
      if (narrow.rounding == Rounding::Down) {
        whole = hn::Add(whole, minus_one_if(hn::Lt(excess, zero)));
      } else if (narrow.rounding == Rounding::Up) {
        whole = hn::Sub(whole, minus_one_if(hn::Gt(excess, zero)));
      } else {
        whole = hn::Sub(whole, minus_one_if(hn::Eq(excess, zero)));
      }
    }
    return hn::Sub(clamp(whole, kPivotBits + narrow.lowest, kPivotBits + narrow.highest),
                   hn::Set(D(), kPivotBits));
  }

  static HWY_INLINE V minus_one_if(hn::Mask<Floats> mask) {
    return hn::BitCast(D(), hn::VecFromMask(Floats(), mask));
  }

#else

  // The first stage, where there is no fused multiply-add.
  HWY_INLINE V scale(const int32_t* sums, const Channels& /*channels*/, size_t channel,
                     const requantiser::Narrowing& narrow) const {
    int32_t bytes[kLanes];
    for (size_t i = 0; i < kLanes; ++i)
      bytes[i] = parameters_.channel(channel + i)(sums[i], narrow);
    return hn::LoadU(D(), bytes);
  }

#endif

  // The second stage. Its sum needs 34 bits, so the whole part is carried out after each term.
  static HWY_INLINE V add(V value, V accumulator, const requantiser::Addition& how) {
    constexpr int kPoint = requantiser::kFactorPoint;
    constexpr int32_t kFraction = (1 << kPoint) - 1;
    const Rounding rounding = how.narrow.rounding;
    const int64_t start = int64_t{how.offset} + (rounding == Rounding::Down ? 0
                                                 : rounding == Rounding::Up ? kFraction
                                                                            : 1 << (kPoint - 1));
    const V fraction = hn::Set(D(), kFraction);
    const V addend = hn::ShiftRight<24>(hn::ShiftLeft<24>(accumulator));
    const V first =
        hn::Add(hn::Mul(value, hn::Set(D(), how.own)), hn::Set(D(), int32_t(start & kFraction)));
    const V second = hn::Add(hn::Mul(addend, hn::Set(D(), how.other)), hn::And(first, fraction));
    V whole = hn::Add(hn::Add(hn::ShiftRight<kPoint>(first), hn::ShiftRight<kPoint>(second)),
                      hn::Set(D(), int32_t(start >> kPoint)));

    const auto was_half = hn::Eq(hn::And(second, fraction), hn::Zero(D()));
    const V odd_bit = hn::Set(D(), rounding == Rounding::HalfEven ? 1 : 0);
    whole = hn::AndNot(hn::IfThenElseZero(was_half, odd_bit), whole);
    return clamp(hn::Add(whole, hn::Set(D(), how.zero)), how.narrow.lowest, how.narrow.highest);
  }

  template <bool kAdds>
  HWY_NOINLINE void requantise(const Store& store, const int32_t* acc, HostRows to) const {
    const hn::Rebind<int8_t, D> bytes;
    const Requantise how = *store.requantise;
    const requantiser::Settings settings = parameters_.settings();
    const Channels channels{biases_.data(), scales_.data(), zeros_.data()};
    const size_t block = block_;
    const size_t lanes = lanes_;
    const size_t count = store.x_size * lanes;
    const size_t channels_per_element = how.step == ScalesStep::EachElement ? block : 0;
    const int32_t* sums = acc + store.sram_base * lanes;
    const int32_t* addends = acc + how.addend.value_or(0) * lanes;

    for (uint32_t y = 0, rows = store.y_size; y < rows; ++y, sums += count, addends += count) {
      auto* row = reinterpret_cast<int8_t*>(to.data + y * to.stride);
      // One vector of each element at a time, since that makes the inner loop the long one.
      for (size_t lane = 0; lane < lanes; lane += kLanes) {
        size_t channel = how.scales_at(y, 0) * block + (lane & (block - 1));
        for (size_t i = lane; i < count; i += lanes, channel += channels_per_element) {
          V value = scale(sums + i, channels, channel, settings.narrow);
          if constexpr (kAdds) value = add(value, hn::Load(D(), addends + i), settings.addition);
          hn::StoreU(hn::DemoteTo(bytes, value), bytes, row + i);
        }
      }
    }
  }

  // A shuffle looks in 16 entries, so this tries each sixteenth of the table. It may run on for up
  // to a vector after the last byte.
  HWY_NOINLINE void look_up(uint8_t* bytes, size_t count) const {
    const hn::CappedTag<uint8_t, kLongestVector> d;
    const auto* table = reinterpret_cast<const uint8_t*>(parameters_.table());
    alignas(16) uint8_t aligned[sizeof(requantiser::Table)];
    std::memcpy(aligned, table, sizeof aligned);
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto index = hn::Xor(hn::LoadU(d, bytes + i), hn::Set(d, 0x80));
      const auto within = hn::And(index, hn::Set(d, 0x0F));
      const auto part = hn::And(index, hn::Set(d, 0xF0));
      auto found = hn::Zero(d);
      VTAKIT_UNROLLED for (size_t first = 0; first < sizeof aligned; first += 16) {
        const auto entries = hn::TableLookupBytes(hn::LoadDup128(d, aligned + first), within);
        found = hn::IfThenElse(hn::Eq(part, hn::Set(d, uint8_t(first))), entries, found);
      }
      hn::StoreU(found, d, bytes + i);
    }
  }

  size_t block_;
  size_t lanes_;
  Parameters parameters_;
  // The channels, unpacked.
  std::vector<int32_t> biases_;
  std::vector<float> scales_;  // multiplier / 2^(12 + shift)
  std::vector<int32_t> zeros_;
  std::vector<std::byte> staged_;
};

}  // namespace vtakit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
