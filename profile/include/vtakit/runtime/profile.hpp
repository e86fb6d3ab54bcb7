#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/driver/device.hpp"
#include "vtakit/harness/simulated_platform.hpp"

// Where the cycles go. docs/profiling.md describes each view.

namespace vtakit {

/// Cycles, time, GOPS, utilisation, DRAM traffic and each module's stalls, in lines that each end
/// in a newline. It needs only counters, so it serves on a board too.
std::string summary(const Design& design, const Counters& counters);

/// What a device did over some time.
struct Profile {
  /// A named part of a network. vtakit/profile/layers.hpp gives its cost.
  struct Layer {
    std::string name;
    std::vector<std::string> operators;
    bool is_on_host = false;
    uint64_t macs = 0;  ///< The multiply-accumulates that its formula needs.
  };
  /// From this position in `retirements` up to the next start, the instructions are one layer's.
  struct LayerStart {
    size_t instruction = 0;
    size_t layer = 0;
  };

  Design design;
  Counters counters;                    ///< Zero if a fault reset the device.
  std::vector<Retirement> retirements;  ///< In program order.
  uint64_t first_cycle = 0;             ///< The cycle counter when the recording began.

  // The trace and the report show these, if they are filled in.
  std::vector<Layer> layers;
  std::vector<LayerStart> layer_starts;
};

/// Records the instructions that a device retires, for as long as it lives.
///
///     Recorder recorder(device);
///     device.run(program);
///     write_report(file, recorder.take(), "dense layer");
class Recorder {
 public:
  /// Takes the place of the device's observer. Throws Error on a board. The device must outlive it.
  explicit Recorder(Device& device);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Everything since the previous call. A reset of the device restarts its clock, so the first
  /// launch after one starts the recording anew.
  Profile take();

 private:
  Device& device_;
  Counters at_start_;
  std::vector<Retirement> retirements_;
};

/// A heading, then one line for each instruction, in the order of retirement.
void write_log(std::ostream& out, const Profile& profile);

/// A trace that Perfetto opens: a track for each module, and a flow for each token.
void write_trace(std::ostream& out, const Profile& profile);

/// One self-contained HTML page: timeline, stalls, roofline and critical path.
void write_report(std::ostream& out, const Profile& profile, std::string_view title);
/// The same as one element, of which a page or a notebook can hold any number.
void write_report_fragment(std::ostream& out, const Profile& profile, std::string_view title);

}  // namespace vtakit
