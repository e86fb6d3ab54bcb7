#include "vtakit/sim/resources.hpp"

#include <algorithm>
#include <cmath>

#include "vtakit/isa/error.hpp"

namespace vtakit::sim {
namespace {

constexpr double kQueueBram = 7.5;
constexpr uint32_t kSlices = 220;
constexpr uint32_t kCopyBits = 25;  // Of each accumulator, for STORE.

// A BRAM18 holds 2048 words of 9 bits, or fewer and wider ones down to 512.
double ram(uint32_t depth, uint32_t bits) {
  return std::ceil(std::ceil(bits / 9.0) * std::max(depth, 512U) / 2048) / 2;
}

}  // namespace

Resources estimate_resources(const Design& design) {
  design.validate();
  const Config& config = design.config;
  const uint32_t banks = design.issue_width();
  const uint32_t block = config.block();
  const uint32_t lanes = config.lanes();
  const uint32_t bank_depth = config.depth(Memory::Acc) / banks;
  if (block < 2) throw Error("the RTL needs a block of at least 2");
  if (bank_depth < 2) throw Error("the fast core needs at least four accumulators");

  const double bank = ram(config.depth(Memory::Inp), 8 * lanes) +
                      ram(config.depth(Memory::Wgt), 8 * block * block / banks) +
                      ram(bank_depth, 32 * lanes) + ram(bank_depth, kCopyBits * lanes);
  // MUL and the requantiser take three slices a lane, and GEMM as many of the rest as it can use.
  const uint32_t fixed = 3 * (std::min(lanes, 4U) + std::min(lanes, design.bus_bits / 8));
  return {kQueueBram + ram(config.depth(Memory::Uop), 32) + banks * bank,
          fixed + block * std::min(banks * lanes / 2, (kSlices - fixed) / block)};
}

}  // namespace vtakit::sim
