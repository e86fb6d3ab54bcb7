#pragma once

#include <unistd.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "convert.hpp"
#include "vtakit/ops/chain.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/profile.hpp"

// Python's threads may share any object, and drop objects in any order. These wrappers make that
// safe while the GIL is released.

namespace vtakit::python {

/// Throws if Ctrl-C was pressed. Call it with or without the GIL.
void check_signals();

/// What one run leaves behind.
struct RunRecord {
  std::shared_ptr<const Profile> profile;
  std::vector<Diagnostic> warnings;
};

/// A Device that threads take turns on. Copies are the same device.
class SharedDevice {
 public:
  SharedDevice(const DeviceOptions& options, bool records_timeline);

  const DeviceOptions& options() const { return state_->options; }
  const Design& design() const { return state_->device.design(); }
  Target target() const { return state_->device.target(); }
  bool operator==(const SharedDevice&) const = default;

  /// Whether this process was forked in the middle of another thread's turn, which never ends here.
  bool is_abandoned() const { return state_->turns != 0 && state_->process != getpid(); }

  /// Returns work(device), called without the GIL.
  template <class Work>
  auto use(Work work) const {
    const Turn turn(*this);
    // In this order: the lock's holder takes the GIL to check for signals.
    const nb::gil_scoped_release released;
    const std::lock_guard lock(state_->mutex);
    return work(state_->device);
  }

  /// The same for work that returns a RunResult. `annotate` may add to its profile.
  template <class Work>
  RunRecord run(Work work, const std::function<void(Profile&)>& annotate = {}) const {
    return use([&](Device& device) {
      state_->last_run.reset();
      std::optional<Recorder> recorder;
      if (state_->records_timeline) recorder.emplace(device);
      RunResult result = work(device);
      auto profile = std::make_shared<Profile>(recorder ? recorder->take() : Profile{design()});
      profile->counters = result.counters;
      if (annotate) annotate(*profile);
      return state_->last_run.emplace(RunRecord{std::move(profile), std::move(result.warnings)});
    });
  }
  std::optional<RunRecord> last_run() const {
    return use([this](Device&) { return state_->last_run; });
  }

 private:
  struct State {
    DeviceOptions options;
    Device device;
    bool records_timeline;
    std::optional<RunRecord> last_run;
    std::recursive_mutex mutex;  // A signal handler may free a buffer in the middle of a run.
    int turns = 0;               // Under way or awaited. The GIL guards these two.
    pid_t process = 0;           // In which they were.
  };
  class Turn {
   public:
    explicit Turn(const SharedDevice& device);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { --state_.turns; }

   private:
    State& state_;
  };

  std::shared_ptr<State> state_;
};

/// A value that holds memory of a device. It keeps the device alive, and takes a turn to end.
template <class T>
class OnDevice {
 public:
  /// Holds make(device).
  template <class Make>
  OnDevice(const SharedDevice& device, Make make)
      : device_(device),
        value_(device.use([&](Device& plain) { return new T(make(plain)); }), [device](T* value) {
          if (!device.is_abandoned()) device.use([value](Device&) { delete value; });
        }) {}

  const SharedDevice& device() const { return device_; }
  /// For what never changes. The rest needs use().
  T& value() const { return *value_; }
  template <class Work>
  auto use(Work work) const {
    return device_.use([&](Device&) { return work(*value_); });
  }

 private:
  SharedDevice device_;
  std::shared_ptr<T> value_;
};

struct Tuning {
  ops::Tuning settings;
  bool on_device = false;

  ops::Tuning for_device(Device& device) const {
    ops::Tuning tuning = settings;
    if (on_device) tuning.device = &device;
    return tuning;
  }
};

using SharedBuffer = OnDevice<Buffer>;
using SharedChain = OnDevice<ops::Chain>;

struct SharedTensor {
  SharedChain chain;
  ops::Tensor tensor;
};

}  // namespace vtakit::python
