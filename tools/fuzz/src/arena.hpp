#pragma once

#include <set>
#include <span>
#include <vector>

#include "vtakit/fuzz/random.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit::fuzz {

/// The DRAM of a generated program, anywhere in the address space: instructions, then constants
/// that stay as they are, then random data, whose pages exist once a transfer touches them.
class Arena {
 public:
  Arena(const Config& config, Random& random);

  /// Where transfers crowd together, around the boundary of two pages.
  uint32_t hot_spot() const { return hot_spot_; }
  uint32_t place_launch();
  Bases choose_bases();

  /// Returns the address of a copy that is aligned for int8 tensors, micro-ops and records.
  uint32_t add_constants(std::span<const uint32_t> words);
  Blob constants() const;

  void touch(const DramRows& rows);
  /// The pages touched since the last call, and now and then new values for an old one.
  std::vector<Blob> take_pages();

 private:
  static constexpr uint32_t kRegionBytes = 1U << 23;

  uint32_t constants_address() const { return hot_spot_ - 2 * kRegionBytes; }
  Blob random_page(uint32_t address);

  Config config_;
  Random& random_;
  uint32_t hot_spot_;
  std::vector<uint32_t> constants_;
  std::set<uint32_t> pages_;
  std::vector<uint32_t> new_pages_;
};

}  // namespace vtakit::fuzz
