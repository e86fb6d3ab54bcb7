#pragma once

#include <csignal>

namespace vtakit {

/// Delays the signals that would end the process, such as Ctrl-C, until this object ends. Work
/// that calls stop_if_signalled() now and then can so clean up first, in its destructors.
///
/// No handler is installed, and a signal that the program handles, ignores or blocks is left alone.
/// The hold covers this thread and those that it starts.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  /// Throws Error if a signal waits for the end of a hold.
  static void stop_if_signalled();

 private:
  sigset_t held_{};
};

}  // namespace vtakit
