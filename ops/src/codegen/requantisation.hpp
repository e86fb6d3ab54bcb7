#pragma once

#include <optional>
#include <vector>

#include "codegen/emitter.hpp"
#include "vtakit/isa/requantiser.hpp"

namespace vtakit::ops {

/// What the extension's STORE does to a node's one result. The node's formula then ends with the
/// lanes that the STORE reads. All bytes here are as they lie in DRAM, so a uint8 is less 128.
struct Requantisation {
  /// One for all, or one for each lane of each block.
  std::vector<requantiser::Channel> channels{1};
  /// Which block serves an element of the result.
  Grid blocks;
  requantiser::Settings settings;
  bool adds = false;
  std::optional<requantiser::Table> table;

  /// What a lane of the first channel becomes.
  int8_t operator()(int32_t value, int8_t addend) const;
  /// Goes on to apply a function of the result.
  void append(const requantiser::Table& function);
  /// The same work on other constants, which takes as long.
  Requantisation without_constants() const;

  bool operator==(const Requantisation&) const = default;
};

/// Writes a node's STOREs, plain or requantising, and the LOADs of their parameters.
class ResultWriter {
 public:
  /// Loads the first parameters at once, while the arithmetic has to wait for its operands anyway.
  ResultWriter(Emitter& emitter, const std::optional<Requantisation>& how);

  /// For the box of the result that begins at `first`. `to`, `from` and `addend` begin there too.
  void store(const Index& first, const Index& count, const Grid& to, const Grid& from,
             const Grid* addend);

 private:
  void load_shared_records();
  int64_t load_scales(Span wanted);

  Emitter& emitter_;
  const std::optional<Requantisation>& how_;
  // Where the parameters lie in DRAM: the first in blocks, and the others in records.
  Span blocks_;
  int64_t settings_ = 0;
  std::optional<int64_t> table_;
};

}  // namespace vtakit::ops
