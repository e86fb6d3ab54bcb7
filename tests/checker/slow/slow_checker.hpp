#pragma once

#include <cstdint>
#include <vector>

#include "vtakit/runtime/case.hpp"

namespace vtakit::test {

struct Verdict {
  FaultKind kind = FaultKind::None;
  uint32_t instruction = 0;  ///< Counted from 0 in its launch.
  bool operator==(const Verdict&) const = default;
};

/// For each run, the lowest fault in everything launched so far. The list ends early if a launch
/// cannot be fetched. No values are computed: DRAM holds what the host wrote.
///
/// This is the definition of the faults, in a form that is easy to check by reading: an explicit
/// happens-before graph, and the set of every element and byte that each instruction touches. It
/// shares only the codec with the model's checker.
std::vector<Verdict> check_slowly(const Case& program);

}  // namespace vtakit::test
