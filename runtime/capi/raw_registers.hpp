#pragma once

#include <array>
#include <optional>

#include "session.hpp"

namespace vtakit::capi {

/// The registers as a program that drives them by hand sees them. Starting and polling go through
/// the Session, and so get its checks, cache maintenance and recording; the rest pass straight on.
class RawRegisters {
 public:
  explicit RawRegisters(Session& session) : session_(session) {}

  /// The offset in the window of a physical address on either kind of board. Throws Error.
  uint32_t offset_of(uint32_t address) const;

  /// Throws Fault if the device has faulted, or if the host is polling in vain.
  uint32_t read(uint32_t offset);
  void write(uint32_t offset, uint32_t value);
  /// Throws the Fault of a launch that the host has not polled since, if there is one.
  void throw_unheard_fault();

 private:
  void launch();
  uint32_t poll_done();
  uint32_t poll_control(size_t block);

  Session& session_;
  std::array<uint32_t, 4> controls_{};
  std::optional<Fault> fault_;
  uint32_t vain_polls_ = 0;
  bool will_finish_ = false;
  bool done_ = false;
  bool done_valid_ = false;
};

}  // namespace vtakit::capi
