#pragma once

#include <memory>
#include <span>
#include <vector>

#include "vtakit/driver/device.hpp"
#include "vtakit/ops/executable.hpp"

namespace vtakit::ops {

/// For an executable that does not come straight from the compiler. Throws Error unless an Executor
/// can run it, and then read `results`, within the memory of the host and of its own regions.
void validate(const Executable& executable, std::span<const ValueId> results);

/// An Executable in the memory of one device, with its constants packed. Several may share one.
class Executor {
 public:
  /// The device must outlive it, and have the configuration that was compiled for.
  Executor(Device& device, std::shared_ptr<const Executable> executable);

  /// The values must be as many as the value has, and of its type.
  void write(ValueId id, const View& values);
  /// Throws Error if a DomainCheck fails or, before it does anything, if an input was never
  /// written.
  RunResult run();
  /// Whether the last run that began has thrown, so that its results mean nothing.
  bool has_failed() const { return has_failed_; }
  bool has_values(ValueId id) const { return contents_[id].version != 0; }
  /// Under any shape with as many values.
  Array read(ValueId id, const Shape& shape) const;

  /// One for each launch, with this device's addresses.
  std::vector<Program> programs() const;
  /// One for each region.
  const std::vector<Buffer>& buffers() const { return buffers_; }

 private:
  struct Contents {
    uint64_t version = 0;        // How often it was written.
    std::optional<Array> plain;  // Unless it has a packed copy.
    std::optional<View> constant;
    uint64_t made_from = 0;  // For a value of the host, the version of its source.
  };

  Program linked(const Program& program) const;
  void require_inputs() const;
  void pack_copies(ValueId id, const View& values);
  void perform(const Executable::HostWork& work);

  Device* device_;
  std::shared_ptr<const Executable> executable_;
  std::vector<Buffer> buffers_;
  std::vector<Contents> contents_;
  std::vector<std::optional<LoadedProgram>> launches_;  // Of each stage.
  bool has_failed_ = false;
};

}  // namespace vtakit::ops
