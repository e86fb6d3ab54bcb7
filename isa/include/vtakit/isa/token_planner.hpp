#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "vtakit/isa/fields.hpp"
#include "vtakit/isa/trail.hpp"

namespace vtakit {

/// Appends instructions, adding the tokens that make them behave as if they ran in program order.
class TokenPlanner {
 public:
  explicit TokenPlanner(const Config& config);

  // Say what the next instruction touches, then append it.
  void touch(Module module, Memory buffer, Range range, bool writes);
  void touch(Module module, const DramRows& rows);
  void touch_everything();
  void append(const RawInstruction& raw);

  std::vector<RawInstruction>& instructions() { return instructions_; }
  uint32_t size() const { return uint32_t(instructions_.size()); }

 private:
  struct Touch {
    BufferTrail* trail;
    Range range;
  };

  void wait_for(Module giver, Stamp stamp, Module taker);
  void push(const RawInstruction& raw, const Clock& needs);

  std::vector<RawInstruction> instructions_;
  std::vector<Clock> clocks_;     // Of each instruction.
  std::array<Clock, 3> current_;  // Of each module.
  Clock needs_;                   // What the next instruction must wait for.
  std::vector<Touch> touches_;    // Of the next instruction.
  std::optional<DramRows> rows_;  // Of the next instruction.
  std::array<BufferTrail, kMemoryNames.size()> written_;  // By buffer.
  std::array<BufferTrail, kMemoryNames.size()> read_;
  std::array<DramTrail, 2> dram_read_;                      // By load and by compute.
  std::array<DramTrail, 2> dram_written_;                   // As load and compute see it.
  std::array<std::array<std::deque<Stamp>, 3>, 3> takers_;  // The latest, by giver and taker.
};

}  // namespace vtakit
