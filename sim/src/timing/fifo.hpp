#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace vtakit::sim {

using Cycle = uint64_t;
inline constexpr Cycle kNever = UINT64_MAX;

/// Counts a time from `origin`. All times up to that become 0.
constexpr Cycle since(Cycle origin, Cycle time) {
  return time == kNever ? kNever : std::max(time, origin) - origin;
}

/// A queue in constant memory. It copies and compares only what it holds.
template <class T, uint32_t kCapacity>
class Fifo {
 public:
  Fifo() {}  // NOLINT: `= default` would have the slots cleared.
  Fifo(const Fifo& other) {
    for (uint32_t i = 0; i < other.size(); ++i) push(other[i]);
  }

  uint32_t size() const { return pushed_ - popped_; }
  bool empty() const { return pushed_ == popped_; }
  const T& operator[](uint32_t i) const { return slots_[(popped_ + i) % kCapacity]; }
  const T& front() const { return (*this)[0]; }
  /// What was pushed `age` pushes ago, even if it has left since. The newest is 1.
  const T& recent(uint32_t age) const { return slots_[(pushed_ - age) % kCapacity]; }
  T& push(const T& value) { return slots_[pushed_++ % kCapacity] = value; }
  void pop() { ++popped_; }

  bool operator==(const Fifo& other) const {
    uint32_t same = 0;
    while (same < std::min(size(), other.size()) && (*this)[same] == other[same]) ++same;
    return same == size() && same == other.size();
  }

 private:
  uint32_t pushed_ = 0;
  uint32_t popped_ = 0;
  std::array<T, kCapacity> slots_;
};

/// A hardware queue, of which only the times are kept. A full slot says when its entry can be
/// taken, and an empty one when it can be filled.
template <uint32_t kDepth>
class TimedQueue {
 public:
  bool empty() const { return size() == 0; }
  bool full() const { return size() == kDepth; }
  Cycle can_pop_from() const { return slots_[popped_ % kDepth]; }
  Cycle can_push_from() const { return slots_[pushed_ % kDepth]; }
  void push(Cycle can_pop_from) { slots_[pushed_++ % kDepth] = can_pop_from; }
  void pop(Cycle can_push_from) { slots_[popped_++ % kDepth] = can_push_from; }

  /// Has comparisons count this queue's times from `origin`.
  void compare_from(Cycle origin) { origin_ = origin; }
  bool operator==(const TimedQueue& other) const {
    // Times ascend, so go back from the newest until they no longer matter.
    const auto same_times = [&](uint32_t end, uint32_t other_end, uint32_t count) {
      for (uint32_t age = 1; age <= count; ++age) {
        const Cycle time = since(origin_, slots_[(end - age) % kDepth]);
        if (time != since(other.origin_, other.slots_[(other_end - age) % kDepth])) return false;
        if (time == 0) break;
      }
      return true;
    };
    return size() == other.size() && same_times(pushed_, other.pushed_, size()) &&
           same_times(popped_, other.popped_, kDepth - size());
  }

 private:
  uint32_t size() const { return pushed_ - popped_; }

  uint32_t pushed_ = 0;
  uint32_t popped_ = 0;
  Cycle origin_ = 0;
  std::array<Cycle, kDepth> slots_{};
};

}  // namespace vtakit::sim
