#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/runtime/case.hpp"

namespace vtakit {

/// Results that differ from those expected.
struct Mismatch {
  size_t run = 0;
  std::string name;     ///< Of the expected Blob.
  uint64_t offset = 0;  ///< Of the first byte that differs.
  uint32_t address = 0;
  int expected = 0;
  int actual = 0;
  uint64_t count = 0;  ///< Of bytes that differ.
};
std::string to_string(const Mismatch& mismatch);

/// A device's memory, addressed as a case addresses it.
class CaseMemory {
 public:
  explicit CaseMemory(Device& device) : device_(device) {}

  /// Allocates the pages that the run's blobs touch, and copies them in.
  void write(const Case::Run& run);
  /// Takes over a buffer whose pages blobs will use.
  void adopt(Buffer buffer);
  std::vector<std::byte> read(uint32_t address, size_t size) const;
  std::optional<Mismatch> compare(const Blob& expected) const;

 private:
  template <class Visit>
  void for_each_buffer(uint64_t address, size_t size, Visit visit) const;
  void allocate(uint64_t begin, uint64_t end);

  Device& device_;
  std::map<uint64_t, Buffer> buffers_;  // By end address.
};

struct ReplayOptions {
  /// False for a device that computes no values.
  bool compare = true;
  /// Called once a run is launched, before the wait.
  std::function<void(size_t run)> after_launch;
  /// Called after a run, with the run at the addresses that it really had.
  std::function<void(size_t index, const Case::Run& run, const CaseMemory& memory)> after_run;
};

struct ReplayResult {
  Counters counters;        ///< Summed over the runs that ended.
  double host_seconds = 0;  ///< From launch to done, summed likewise.
  std::vector<Diagnostic> diagnostics;
  std::optional<size_t> faulted_run;  ///< If so, the last diagnostic is its error.
  std::optional<Mismatch> mismatch;

  bool ok() const { return !faulted_run && !mismatch; }
};

/// Replays a case on a fresh device of its configuration, up to the first fault or mismatch. On a
/// device that cannot allocate at chosen addresses, the case is relocated.
ReplayResult replay(const Case& recorded, Device& device, const ReplayOptions& options = {});

// The ends of a run, for a host that launches it by itself.
void await_run(const Case& recorded, size_t index, Device& device, ReplayResult& result);
void compare_run(const Case::Run& run, size_t index, const CaseMemory& memory,
                 ReplayResult& result);

/// The same case in memory from `allocate(bytes)`, which returns an address aligned for every
/// element, with base registers of zero. Throws Fault if an instruction reaches outside its pages.
Case relocate(const Case& recorded, const std::function<uint32_t(size_t)>& allocate);

}  // namespace vtakit
