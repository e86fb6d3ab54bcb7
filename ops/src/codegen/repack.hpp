#pragma once

#include <vector>

#include "codegen/emitter.hpp"
#include "codegen/layout.hpp"

namespace vtakit::ops {

/// Writes a tensor's values in another layout of the same axes. The two memories say how:
///
///     Inp to Inp   Whole elements move, and axis i of the result is order[i] of the operand.
///     Inp to Wgt   BLOCK rows make up an element. Its spare columns get zeros.
///     Wgt to Inp   Each element is transposed, so the blocked axes change places.
///     Inp to Acc   The four planes of an int32 are woven into words. BATCH must be 1.
///
/// All but the first need an axis to spare, of kMaxRank.
struct Repack {
  struct Side {
    Layout layout;
    Stored stored;
  };
  Side from;
  Side to;
  std::vector<size_t> order;
};

void emit(Emitter& emitter, const Repack& repack);

}  // namespace vtakit::ops
