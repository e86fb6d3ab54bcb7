#pragma once

#include <optional>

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

  // As those of Device, and each throws Fault likewise. Warnings go to standard error.
  void launch(const Bases& bases, const Launch& instructions);
  void drain();
  void wait();

  /// Writes the files that the settings ask for.
  void write_outputs();

 private:
  template <class Step>
  void attempt(Step step);

  Settings settings_;
  Device device_;
  SimulatedPlatform* simulation_;
  Heap heap_;
  std::optional<Recorder> recorder_;
  std::optional<Recording> recording_;
};

}  // namespace vtakit::capi
