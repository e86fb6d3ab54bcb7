#pragma once

#include <array>
#include <deque>
#include <functional>
#include <vector>

#include "vtakit/isa/trail.hpp"

namespace vtakit::sim {

/// Two accesses that no chain of tokens orders.
struct Race {
  Stamp checked;  ///< The instruction that was running when the race was found.
  Stamp other;
  bool checked_writes;
  std::optional<Memory> buffer;  ///< DRAM if absent.
  uint64_t begin;
  uint64_t end;
  bool with_fetch = false;  ///< `other` is the instruction whose bytes are overwritten.
};

struct UninitialisedRead {
  Stamp reader;
  Memory buffer;
  Range range;
};

/// Finds races and reads of what was never written, exactly, in time proportional to the accesses.
///
/// Each module runs in order, so an access is safe if the other module's last access to the same
/// element is already on this module's clock.
class Hazards {
 public:
  /// The running instruction.
  struct Actor {
    const Clock* clock;
    Stamp stamp;
    bool overtakes;  ///< An earlier instruction has yet to run.
  };

  Hazards(const Config& config, std::function<void(const Race&)> on_race,
          std::function<void(const UninitialisedRead&)> on_uninitialised);

  /// By compute from Inp or Wgt, or by store from Acc or Param.
  [[gnu::always_inline]] void read(Memory buffer, Range range, Actor actor) {
    Shared& shared = shared_of(buffer);
    const bool is_operand = buffer == Memory::Inp || buffer == Memory::Wgt;
    const Stamp known = (*actor.clock)[is_operand ? Module::Load : Module::Compute];
    if (!irregular_ && !actor.overtakes && shared.writes.trail.is_complete(range, known))
        [[likely]] {
      return shared.reads.trail.mark(range, actor.stamp);
    }
    access_with_care(buffer, range, actor, known, false);
  }

  /// By module M: load writes Inp and Wgt, and compute the others.
  template <Module M>
  [[gnu::always_inline]] void write(Memory buffer, Range range, Actor actor) {
    // Inp and Wgt stand at their own numbers, which saves load a step.
    Shared& shared = M == Module::Load ? buffers_[size_t(buffer)] : shared_of(buffer);
    const Stamp known = (*actor.clock)[M == Module::Load ? Module::Compute : Module::Store];
    if (!irregular_ && !actor.overtakes && shared.reads.trail.is_over(range, known)) [[likely]] {
      return shared.writes.trail.mark(range, actor.stamp);
    }
    access_with_care(buffer, range, actor, known, true);
  }

  /// By compute from Acc or Uop, which only it writes.
  [[gnu::always_inline]] void read_own(Memory buffer, Range range, Stamp reader) {
    if (shared_of(buffer).writes.trail.is_complete(range)) [[likely]]
      return;
    read_own_with_care(buffer, range, reader);
  }

  /// `rows` start at `address`, and end `extent` bytes after it.
  template <Module M>
  [[gnu::always_inline]] void read_dram(const DramRows& rows, uint64_t address, uint64_t extent,
                                        Actor actor) {
    DramTrail& stores = stores_[size_t(M)];
    if (stores.may_overlap(address, address + extent)) [[unlikely]]
      compare(stores, rows.at(address), actor, Module::Store);
    loads_[size_t(M)].add(rows, address, actor.stamp);
  }
  void write_dram(const DramRows& rows, Actor actor);
  /// Fetch reads these instructions, from stamp `first` on, after every store through `known`.
  void fetch(uint64_t address, uint32_t count, Stamp first, Stamp known);

  /// Whether a read found nothing written, and a later write may yet turn out to race with it.
  bool has_open_reads() const { return open_reads_ != 0; }
  /// Reports those reads as uninitialised.
  void close_reads();
  /// Keeps only what was written, so that stamps can start again from 2.
  void renumber();

 private:
  // One module's reads or writes of a buffer. Those that overtook an instruction stay listed until
  // the other module has caught up, or they would hide earlier ones from it.
  struct Side {
    struct Access {
      Range range;
      Stamp stamp;
    };
    BufferTrail trail;
    std::deque<Access> ahead;
  };
  struct Shared {
    Side writes;
    Side reads;
    std::vector<bool> written_ahead;
    std::vector<Stamp> open_reads;  // The first read of each element that found nothing.
  };

  Shared& shared_of(Memory buffer) { return buffers_[place_of(buffer)]; }
  void compare(DramTrail& trail, const DramRows& rows, Actor actor, Module other);
  void access_with_care(Memory buffer, Range range, Actor actor, Stamp known, bool writes);
  void find_race(Memory buffer, Range range, Stamp stamp, Stamp known, bool writes);
  void read_own_with_care(Memory buffer, Range range, Stamp reader);
  void settle_reads(Memory buffer, Range range, Stamp known);
  static void catch_up(Side& side, Stamp before);
  static bool is_written(const Shared& shared, uint32_t index) {
    return shared.writes.trail[index] != 0 || shared.written_ahead[index];
  }

  bool irregular_ = false;  // There are open reads, or accesses listed as ahead.
  uint32_t open_reads_ = 0;
  std::array<Shared, kBuffers.size()> buffers_;
  std::array<DramTrail, 2> loads_;   // By load and compute.
  std::array<DramTrail, 3> stores_;  // As load, compute and fetch see them.
  DramRows fetched_;
  Stamp first_fetched_ = 0;
  std::function<void(const Race&)> on_race_;
  std::function<void(const UninitialisedRead&)> on_uninitialised_;
};

}  // namespace vtakit::sim
