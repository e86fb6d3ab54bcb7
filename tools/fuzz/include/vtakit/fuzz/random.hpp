#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace vtakit::fuzz {

/// Choices that are the same for a seed everywhere, which the standard's distributions are not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint32_t below(uint64_t limit) { return uint32_t(bits() % limit); }
  /// Both ends included.
  uint32_t between(uint32_t lowest, uint32_t highest) {
    return lowest + below(uint64_t{highest} - lowest + 1);
  }
  /// The same, but often one of the ends.
  uint32_t edgy(uint32_t lowest, uint32_t highest) {
    return one_in(2) ? between(lowest, highest) : one_of({lowest, highest});
  }
  /// The same, but mostly near `lowest`.
  uint32_t small(uint32_t lowest, uint32_t highest) {
    return between(lowest, between(lowest, highest));
  }
  bool one_in(uint32_t times) { return below(times) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace vtakit::fuzz
