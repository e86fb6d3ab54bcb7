// The datapath in vector instructions. Highway includes this file once for each instruction set.

#define HWY_WANT_AVX3_DL
// Vectors of unknown length cannot be array elements; those processors have NEON or the reference.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <fmt/format.h>

#include <algorithm>

#include "vtakit/isa/error.hpp"
#include "vtakit/sim/datapath.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/simd_datapath.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#include "values/simd_alu-inl.hpp"
#include "values/simd_buffers-inl.hpp"
#include "values/simd_gemm-inl.hpp"
#include "values/simd_requantiser-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vtakit::sim::HWY_NAMESPACE {
namespace {

template <size_t kBlock>
class SimdDatapath final : public Datapath {
 public:
  explicit SimdDatapath(const Config& config)
      : buffers_(config), alu_(buffers_), gemm_(config, buffers_), requantiser_(config) {}

  std::string instruction_set() const override { return hwy::TargetName(HWY_TARGET); }

  void load(const Load& load, HostRows from) override {
    if (load.memory == Memory::Param) return requantiser_.load(load, from);
    buffers_.load(load, from);
  }

  void store(const Store& store, HostRows to) override {
    if (store.requantise) return requantiser_.store(store, buffers_.accumulators(), to);
    buffers_.store(store, to);
  }

  void gemm(const Gemm& gemm, std::span<const MicroOp> uops) override {
    if (gemm.reset) return alu_.reset(gemm, uops);
    gemm_.run(gemm, uops);
  }

  void alu(const Alu& alu, std::span<const MicroOp> uops) override { alu_.run(alu, uops); }

  std::vector<int32_t> peek(Memory buffer, uint32_t index) const override {
    return buffer == Memory::Param ? requantiser_.peek(index) : buffers_.peek(buffer, index);
  }

 private:
  SimdBuffers<kBlock> buffers_;
  SimdAlu<kBlock> alu_;
  SimdGemm<kBlock> gemm_;
  SimdRequantiser<typename SimdBuffers<kBlock>::D> requantiser_;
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
  throw Error(
      fmt::format("no kernels for the instruction set {} run on this processor, which has {}",
                  target, fmt::join(simd_targets(), ", ")));
}

}  // namespace vtakit::sim
#endif
