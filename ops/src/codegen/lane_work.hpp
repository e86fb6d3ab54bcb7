#pragma once

#include <map>
#include <vector>

#include "codegen/axis.hpp"
#include "codegen/lane_program.hpp"
#include "codegen/layout.hpp"
#include "codegen/requantisation.hpp"

namespace vtakit::ops {

/// How the values in a window become one. The outcome lives in the first registers, its states.
struct FoldProgram {
  std::map<size_t, Axis> windows;  ///< By axis.
  int states = 0;
  LaneProgram start;
  LaneProgram step;  ///< For each tap.
};

/// One sweep of lane arithmetic over tensors, a tile at a time.
struct LaneWork {
  struct Operand {
    Stored stored;
    bool spreads = false;  ///< Its one value along the columns serves every lane.
  };

  Index extents{};
  std::vector<Operand> operands;  ///< A fold's comes first.
  std::vector<Stored> results;
  const FoldProgram* fold = nullptr;
  /// The window along the columns, if any. It steps by whole blocks, and a tap is a lane.
  std::optional<size_t> across_lanes;
  const LaneProgram* body = nullptr;
  std::optional<Requantisation> requantisation;
};

/// The least that the accumulators must hold for such work.
int64_t accumulators_needed(const Hardware& hardware, const LaneProgram& body,
                            const FoldProgram* fold);
void emit(Emitter& emitter, const LaneWork& work);

}  // namespace vtakit::ops
