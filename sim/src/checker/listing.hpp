#pragma once

#include <string>
#include <vector>

#include "vtakit/driver/dram.hpp"
#include "vtakit/isa/trail.hpp"
#include "vtakit/sim/machine.hpp"

namespace vtakit::sim {

/// Finds instructions again by their stamps, for messages. It reads the current launch from DRAM,
/// and copies an earlier one only while no FINISH has closed it.
class Listing {
 public:
  Listing(const Codec& codec, Dram& dram) : codec_(codec), dram_(dram) {}

  void begin_launch(Stamp first, uint32_t address, uint32_t count);
  /// Copies the current launch, before the host can reuse its memory.
  void keep_launch();
  void forget_through(Stamp stamp);
  void clear();

  Placed at(Stamp stamp) const;
  /// Without the bits.
  Placed place(Stamp stamp) const;
  /// "instruction 4", with the launch if it is not the current one.
  std::string name(Stamp stamp) const;
  /// A line of disassembly, to follow a headline.
  std::string quote(Stamp stamp) const;

 private:
  struct Launch {
    uint32_t number;
    Stamp first;
    uint32_t address;
    uint32_t count;
    std::vector<RawInstruction> kept;
  };
  const Launch& launch_of(Stamp stamp) const;

  const Codec& codec_;
  Dram& dram_;
  std::vector<Launch> launches_;
  uint32_t next_number_ = 0;
};

}  // namespace vtakit::sim
