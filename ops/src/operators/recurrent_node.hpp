#pragma once

#include <optional>

#include "codegen/recurrence.hpp"
#include "vtakit/ops/recurrent.hpp"

namespace vtakit::ops {

/// A layer as the input's product and one RecurrentOp. The arguments have been checked.
///
/// Adds nothing, and gives none, if the hardware lacks the extension or the room, or if a gate's
/// argument could be too large for that node's 32 bits.
std::optional<RecurrentStates> add_recurrent_node(const Tensor& x, const Recurrence& layer,
                                                  CellKind kind);

}  // namespace vtakit::ops
