#pragma once

#include <sys/types.h>

#include <optional>

#include "cache_upkeep.hpp"
#include "heap.hpp"
#include "recording.hpp"
#include "settings.hpp"
#include "vtakit/runtime/profile.hpp"

namespace vtakit::capi {

/// The one accelerator of a process, with its memory and whatever is being recorded.
class Session {
 public:
  explicit Session(Settings settings);

  const Settings& settings() const { return settings_; }
  Device& device() { return device_; }
  Heap& heap() { return heap_; }
  void* allocate(size_t bytes, bool cached);
  // As the program asks for them. Each throws Error on a pointer from elsewhere.
  void flush(const void* pointer, size_t bytes);
  void invalidate(const void* pointer, size_t bytes);

  // As those of Device, and each throws Fault likewise. Warnings go to standard error.
  void launch(const Bases& bases, const Launch& instructions);
  void drain();
  void wait();

  /// Summed over the runs that have finished.
  Counters& counters() { return counters_; }
  /// As Machine::skip_values. Throws Error where that cannot be done.
  void skip_values(bool skip);

  /// Writes the files that the settings ask for, if this process has launched anything.
  void write_outputs();

 private:
  template <class Action>
  void attempt(Action action);

  Settings settings_;
  Device device_;
  SimulatedPlatform* simulation_;
  Heap heap_;
  std::optional<CacheUpkeep> upkeep_;  // Absent where memory is coherent.
  bool in_flight_ = false;
  pid_t launcher_ = 0;  // A forked child inherits the recordings, which are not its to write.
  Counters counters_;
  std::optional<Recorder> recorder_;
  std::optional<Recording> recording_;
};

}  // namespace vtakit::capi
