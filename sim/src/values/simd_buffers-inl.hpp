// The buffers as the kernels want them, and how values get in and out. Included once for each
// instruction set.
//
// Inputs and weights are rearranged as they are loaded, so that a GEMM step is nothing but
// "broadcast a word of inputs, multiply by a vector of weights, add": no sums across lanes.

#if defined(VTAKIT_SIMD_BUFFERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VTAKIT_SIMD_BUFFERS_INL
#undef VTAKIT_SIMD_BUFFERS_INL
#else
#define VTAKIT_SIMD_BUFFERS_INL
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "values/diagonals.hpp"
#include "values/simd_dot-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vtakit::sim::HWY_NAMESPACE {

template <size_t kBlock>
class SimdBuffers {
 public:
  using D = hn::CappedTag<int32_t, kBlock>;
  using V = hn::Vec<D>;
  static constexpr size_t kLanes = hn::MaxLanes(D());
  static constexpr size_t kPerWord = Dot<D>::kValuesPerWord;
  static constexpr size_t kRowWords = kBlock / kPerWord;
  static constexpr size_t kTileWords = kBlock * kRowWords;
  static constexpr int32_t kBias = Dot<D>::kInputBias;

  explicit SimdBuffers(const Config& config)
      : batch_(config.batch()),
        lanes_(config.lanes()),
        inp_(filled(config.depth(Memory::Inp) * batch_ * kRowWords, kBias)),
        wgt_(filled(config.depth(Memory::Wgt) * kTileWords, 0)),
        acc_(filled(config.depth(Memory::Acc) * lanes_, 0)),
        diagonals_(config) {}

  size_t batch() const { return batch_; }
  size_t lanes() const { return lanes_; }
  /// [element][row][word]
  const int32_t* inputs() const { return inp_.get(); }
  /// [element][output / kLanes][word][output % kLanes]
  const int32_t* weights() const { return wgt_.get(); }
  /// [element][lane]
  int32_t* accumulators() { return acc_.get(); }
  const Diagonals& diagonals() const { return diagonals_; }

  // Only the commonest loads are inline, since tiny ones pay for every register that is saved.
  HWY_INLINE void load(const Load& load, HostRows from) {
    if (load.memory == Memory::Inp) [[likely]] {
      return load_rows<copy_inputs>(load, from, inp_.get(), batch_ * kRowWords);
    }
    if (load.memory != Memory::Wgt) return load_others(load, from);
    if (diagonals_.are_in_use()) return load_over_diagonals(load, from);
    load_rows<copy_weights>(load, from, wgt_.get(), kTileWords);
  }

  HWY_INLINE void store(const Transfer& store, HostRows to) const {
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

  std::vector<int32_t> peek(Memory buffer, uint32_t index) const {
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
  using Words = hwy::AlignedFreeUniquePtr<int32_t[]>;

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

  template <auto kCopy>
  static HWY_INLINE void load_rows(const Load& load, HostRows from, int32_t* buffer,
                                   size_t element_words) {
    if (load.y_size != 1 || load.pad.any())
      return load_tile<kCopy>(load, from, buffer, element_words);
    kCopy(reinterpret_cast<const int8_t*>(from.data), buffer + load.sram_base * element_words,
          load.x_size * element_words);
  }

  template <auto kCopy>
  static HWY_NOINLINE void load_tile(const Load& load, HostRows from, int32_t* buffer,
                                     size_t element_words) {
    const size_t count = load.x_size * element_words;
    const auto* values = reinterpret_cast<const int8_t*>(from.data);
    const int32_t frame =
        load.memory == Memory::Inp ? Dot<D>::input_word(load.fill.value_or(0)) : 0;
    for_each_part(
        load,
        [&](uint32_t index, uint32_t elements) HWY_ATTR {
          std::fill_n(buffer + index * element_words, elements * element_words, frame);
        },
        [&](uint32_t index, uint32_t y)
            HWY_ATTR { kCopy(values + y * from.stride, buffer + index * element_words, count); });
  }

  HWY_NOINLINE void load_others(const Load& load, HostRows from) {
    switch (load.memory) {
      case Memory::Diagonal: return load_diagonals(load, from);
      case Memory::Acc: return load_rows<copy_words>(load, from, acc_.get(), lanes_);
      default: return load_rows<widen_bytes>(load, from, acc_.get(), lanes_);
    }
  }

  HWY_NOINLINE void load_over_diagonals(const Load& load, HostRows from) {
    diagonals_.forget(load);
    load_tile<copy_weights>(load, from, wgt_.get(), kTileWords);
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

  // Each of these turns values from DRAM into `count` words of a buffer.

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

  // Transposes kLanes outputs at a time from [output][quad] to [quad][output], by dealing the quads
  // into even and odd ones again and again. A quad is four bytes.
  static HWY_INLINE void copy_weights(const int8_t* from, int32_t* to, size_t count) {
    constexpr size_t kQuads = kBlock / 4;
    const hn::Repartition<int8_t, D> bytes;
    for (size_t i = 0; i < count; i += kRowWords * kLanes) {
      V vectors[kQuads];
      VTAKIT_UNROLLED for (size_t v = 0; v < kQuads; ++v) {
        vectors[v] = hn::BitCast(D(), hn::LoadU(bytes, from + i * kPerWord + v * kLanes * 4));
      }
      VTAKIT_UNROLLED for (size_t sorted = 1; sorted < kQuads; sorted *= 2) {
        V dealt[kQuads];
        VTAKIT_UNROLLED for (size_t v = 0; v < kQuads / 2; ++v) {
          dealt[v] = hn::ConcatEven(D(), vectors[2 * v + 1], vectors[2 * v]);
          dealt[v + kQuads / 2] = hn::ConcatOdd(D(), vectors[2 * v + 1], vectors[2 * v]);
        }
        VTAKIT_UNROLLED for (size_t v = 0; v < kQuads; ++v) vectors[v] = dealt[v];
      }
      VTAKIT_UNROLLED for (size_t v = 0; v < kQuads; ++v) {
        Dot<D>::store_quads(vectors[v], to + i + v * (4 / kPerWord) * kLanes);
      }
    }
  }

  size_t batch_;
  size_t lanes_;
  Words inp_;
  Words wgt_;
  Words acc_;
  Diagonals diagonals_;
};

}  // namespace vtakit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
