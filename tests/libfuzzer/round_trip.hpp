#pragma once

#include <stdexcept>

#include "assembler/same_case.hpp"

namespace vtakit::test {

/// Whatever a reader accepts must be a valid case, and must survive being written as assembly.
inline void require_round_trip(const Case& accepted) {
  constexpr uint64_t kMostBytes = 1 << 16;  // A line can ask for gigabytes of zeros.
  accepted.validate();
  uint64_t bytes = 0;
  for (const Case::Run& run : accepted.runs) {
    for (const Blob& blob : run.write) bytes += blob.size();
    for (const Blob& blob : run.expect) bytes += blob.size();
  }
  if (bytes > kMostBytes) return;
  const std::string found = difference(accepted, assemble(text_of(accepted)).program);
  if (!found.empty()) throw std::logic_error("the round trip changed the " + found);
}

}  // namespace vtakit::test
