// GEMM in vector instructions. Included once for each instruction set.

#if defined(VTAKIT_SIMD_GEMM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VTAKIT_SIMD_GEMM_INL
#undef VTAKIT_SIMD_GEMM_INL
#else
#define VTAKIT_SIMD_GEMM_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <span>

#include "values/gemm_plan.hpp"
#include "values/simd_buffers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vtakit::sim::HWY_NAMESPACE {

template <size_t kBlock>
class SimdGemm {
  using Buffers = SimdBuffers<kBlock>;
  using D = typename Buffers::D;
  using V = hn::Vec<D>;
  using Row = GemmPlan::Row;
  using Term = GemmPlan::Term;
  static constexpr size_t kLanes = Buffers::kLanes;
  static constexpr size_t kPerWord = Buffers::kPerWord;
  static constexpr size_t kRowWords = Buffers::kRowWords;
  static constexpr size_t kTileWords = Buffers::kTileWords;
  static constexpr int32_t kBias = Buffers::kBias;
  // The sums held in registers: up to kMostRows rows of kColumns vectors.
  static constexpr size_t kColumns = std::min<size_t>(kBlock / kLanes, 2);
  static constexpr size_t kMostRows =
      std::min<size_t>(Dot<D>::kSumsInRegisters / kColumns - (kBias != 0 ? 1 : 0), 8);

 public:
  SimdGemm(const Config& config, Buffers& buffers) : buffers_(buffers), plans_(config) {}

  /// For any GEMM but a reset.
  HWY_INLINE void run(const Gemm& gemm, std::span<const MicroOp> uops) {
    if (buffers_.diagonals().are_in_use()) return run_diagonal_or_whole(gemm, uops);
    run_whole(gemm, uops);
  }

 private:
  HWY_NOINLINE void run_diagonal_or_whole(const Gemm& gemm, std::span<const MicroOp> uops) {
    if (buffers_.diagonals().serve(gemm, uops)) return run_diagonal(gemm, uops);
    run_whole(gemm, uops);
  }

  HWY_INLINE void run_whole(const Gemm& gemm, std::span<const MicroOp> uops) {
    if (uops.size() == 1 && gemm.combine == Combine::Add) {
      if (gemm.outer.count == 1 && gemm.inner.count == 1)
        return multiply_into_one<true>(gemm, uops[0]);
      if (buffers_.batch() == 1 && gemm.outer.dst == 0 && gemm.inner.dst == 0)
        return multiply_into_one<false>(gemm, uops[0]);
    }
    run_planned(gemm, uops);
  }

  // One group of a plan, and what its offsets count from.
  struct Work {
    const int32_t* inputs;
    const int32_t* weights;
    int32_t* results;
    std::span<const Term> terms;
    Combine combine;
  };

  HWY_INLINE Work work_at(const MicroOp& origin, const int32_t* weights,
                          std::span<const Term> terms, Combine combine) {
    return {buffers_.inputs() + origin.src * buffers_.batch() * kRowWords, weights,
            buffers_.accumulators() + origin.dst * buffers_.lanes(), terms, combine};
  }

  static HWY_INLINE void combine_into(int32_t* lanes, V product, Combine how) {
    if (how == Combine::Add) product = hn::Add(hn::Load(D(), lanes), product);
    if (how == Combine::Max) product = hn::Max(hn::Load(D(), lanes), product);
    hn::Store(product, D(), lanes);
  }

  // Without any planning, for programs that spend an instruction on each output.
  template <bool kOneStep>
  HWY_NOINLINE void multiply_into_one(const Gemm& gemm, const MicroOp& uop) {
    constexpr size_t kWays = kOneStep ? 1 : std::min<size_t>(kRowWords, 4) / kColumns;
    const size_t batch = buffers_.batch();
    const int32_t* inputs = buffers_.inputs() + uop.src * batch * kRowWords;
    const int32_t* tiles = buffers_.weights() + uop.wgt * kTileWords;
    int32_t* acc = buffers_.accumulators() + uop.dst * batch * kBlock;
    for (size_t row = 0; row < (kOneStep ? batch : 1); ++row, inputs += kRowWords, acc += kBlock) {
      for (size_t column = 0; column < kBlock; column += kColumns * kLanes) {
        Sums<1, kWays> sums;
        sums.clear();
        for (size_t o = 0; o < (kOneStep ? 1 : gemm.outer.count); ++o) {
          size_t src = o * gemm.outer.src * kRowWords;
          size_t wgt = o * gemm.outer.wgt * kTileWords + column * kRowWords;
          for (uint32_t i = kOneStep ? 1 : gemm.inner.count; i != 0; --i) {
            sums.add(&inputs, ptrdiff_t(src), tiles + wgt);
            src += gemm.inner.src * kRowWords;
            wgt += gemm.inner.wgt * kTileWords;
          }
        }
        VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
          combine_into(acc + column + c * kLanes, sums.total(0, c), Combine::Add);
        }
      }
    }
  }

  // kRows x kColumns sums in registers. Few rows leave registers over, so each sum is split kWays
  // ways, and additions need not wait in line.
  template <size_t kRows, size_t kWays>
  class Sums {
   public:
#if HWY_ARCH_ARM
    HWY_INLINE Sums() {}  // As for Dot.
#endif

    // Not by a constructor: its loop would keep the array out of the registers.
    HWY_INLINE void clear() {
      VTAKIT_UNROLLED for (size_t r = 0; r < kAllRows; ++r) {
        VTAKIT_UNROLLED for (size_t i = 0; i < kColumns * kWays; ++i) {
          dots_[r][i / kWays][i % kWays].clear();
        }
      }
    }

    // Adds the products of one element of weights with the inputs that lie `at` from each row.
    HWY_INLINE void add(const int32_t* const* rows, ptrdiff_t at, const int32_t* tile) {
      // Rows longer than this would gain nothing from the longer code.
      constexpr size_t kUnrolled = std::min<size_t>(kRowWords, 8);
      for (size_t first = 0; first < kRowWords; first += kUnrolled) {
        VTAKIT_UNROLLED for (size_t next = 0; next < kUnrolled; ++next) {
          const size_t word = first + next;
          V weights[kColumns];
          VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
            weights[c] = hn::Load(D(), tile + (c * kRowWords + word) * kLanes);
          }
          VTAKIT_UNROLLED for (size_t r = 0; r < kAllRows; ++r) {
            const V inputs = hn::Set(D(), r < kRows ? (rows[r] + at)[word] : kBias);
            VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
              dots_[r][c][next % kWays].add(inputs, weights[c]);
            }
          }
        }
      }
    }

    HWY_INLINE V total(size_t row, size_t column) const {
      if constexpr (kBias == 0) return joined(row, column);
      return hn::Sub(joined(row, column), joined(kAllRows - 1, column));
    }

   private:
    static constexpr size_t kAllRows = kRows + (kBias != 0 ? 1 : 0);  // One sums the inputs' bias.

    HWY_INLINE V joined(size_t row, size_t column) const {
      V sum = dots_[row][column][0].total();
      VTAKIT_UNROLLED for (size_t way = 1; way < kWays; ++way) {
        sum = hn::Add(sum, dots_[row][column][way].total());
      }
      return sum;
    }

    Dot<D> dots_[kAllRows][kColumns][kWays];
  };

  HWY_NOINLINE void run_planned(const Gemm& gemm, std::span<const MicroOp> uops) {
    const GemmPlan& plan = plans_.of(gemm, uops, gemm.combine == Combine::Add);
    // Blocks of nearly equal height, since a short one wastes the multipliers: 7 rows are 4 and 3.
    const std::span<const Row> rows = plan.rows();
    const auto blocks = uint32_t((rows.size() + kMostRows - 1) / kMostRows);
    const size_t height = uint32_t(rows.size()) / blocks;
    const size_t in_taller = (rows.size() - height * blocks) * (height + 1);
    plan.for_each_group(uops[0], [&](const MicroOp& origin, std::span<const Term> terms) HWY_ATTR {
      const Work work =
          work_at(origin, buffers_.weights() + origin.wgt * kTileWords, terms, gemm.combine);
      if (in_taller != 0) multiply_in<kMostRows>(height + 1, work, rows.first(in_taller));
      multiply_in<kMostRows>(height, work, rows.subspan(in_taller));
    });
  }

  template <size_t kRows>
  static HWY_INLINE void multiply_in(size_t height, const Work& work, std::span<const Row> rows) {
    if constexpr (kRows > 1) {
      if (height < kRows) return multiply_in<kRows - 1>(height, work, rows);
    }
    multiply<kRows>(work, rows);
  }

  template <size_t kRows>
  static HWY_NOINLINE void multiply(const Work& work, std::span<const Row> rows) {
    constexpr size_t kWays =
        kRows * kColumns <= 2 ? std::min<size_t>(kRowWords, 4 / (kRows * kColumns)) : 1;
    for (const Row* block = rows.data(); block != rows.data() + rows.size(); block += kRows) {
      const int32_t* inputs[kRows];
      VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        inputs[r] = work.inputs + block[r].src * ptrdiff_t{kRowWords};
      }
      for (size_t column = 0; column < kBlock; column += kColumns * kLanes) {
        Sums<kRows, kWays> sums;
        sums.clear();
        for (const Term& term : work.terms) {
          sums.add(inputs, term.src * ptrdiff_t{kRowWords},
                   work.weights + term.wgt * ptrdiff_t{kTileWords} + column * kRowWords);
        }
        const Combine how = work.combine;
        int32_t* results = work.results + column;
        VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
          int32_t* row = results + block[r].dst * ptrdiff_t{kBlock};
          VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
            combine_into(row + c * kLanes, sums.total(r, c), how);
          }
        }
      }
    }
  }

  HWY_INLINE void run_diagonal(const Gemm& gemm, std::span<const MicroOp> uops) {
    constexpr size_t kRows = 4;
    const GemmPlan& plan = plans_.of(gemm, uops, gemm.combine != Combine::Assign);
    const std::span<const Row> rows = plan.rows();
    const size_t in_blocks = rows.size() / kRows * kRows;
    plan.for_each_group(uops[0], [&](const MicroOp& origin, std::span<const Term> terms) HWY_ATTR {
      const Work work =
          work_at(origin, buffers_.diagonals().values() + origin.wgt * kBlock, terms, gemm.combine);
      if (gemm.combine == Combine::Max) {
        scale<kRows, true>(work, rows.first(in_blocks));
        scale<1, true>(work, rows.subspan(in_blocks));
      } else {
        scale<kRows, false>(work, rows.first(in_blocks));
        scale<1, false>(work, rows.subspan(in_blocks));
      }
    });
  }

  // Multiplies by diagonals, which is lane by lane.
  template <size_t kRows, bool kTakesMax>
  static HWY_NOINLINE void scale(const Work& work, std::span<const Row> rows) {
    for (const Row* block = rows.data(); block != rows.data() + rows.size(); block += kRows) {
      for (size_t column = 0; column < kBlock; column += kColumns * kLanes) {
        const int32_t* inputs[kRows];
        V results[kRows][kColumns];
        VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
          inputs[r] = work.inputs + block[r].src * ptrdiff_t{kRowWords} + column / kPerWord;
          VTAKIT_UNROLLED for (V& result : results[r]) {
            result = hn::Set(D(), kTakesMax ? INT32_MIN : 0);
          }
        }
        for (const Term& term : work.terms) {
          const int32_t* diagonal = work.weights + term.wgt * ptrdiff_t{kBlock} + column;
          VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
            const V weights = hn::LoadU(D(), diagonal + c * kLanes);
            const ptrdiff_t at = term.src * ptrdiff_t{kRowWords} + ptrdiff_t(c * kLanes / kPerWord);
            VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
              const V product = hn::Mul(Dot<D>::inputs_in(inputs[r] + at), weights);
              V& result = results[r][c];
              result = kTakesMax ? hn::Max(result, product) : hn::Add(result, product);
            }
          }
        }
        const Combine how = work.combine;
        VTAKIT_UNROLLED for (size_t r = 0; r < kRows; ++r) {
          int32_t* row = work.results + block[r].dst * ptrdiff_t{kBlock} + column;
          VTAKIT_UNROLLED for (size_t c = 0; c < kColumns; ++c) {
            combine_into(row + c * kLanes, results[r][c], how);
          }
        }
      }
    }
  }

  Buffers& buffers_;
  GemmPlans plans_;
};

}  // namespace vtakit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
