#pragma once

// What the operators' tests share: devices of every kind, random tensors, and exact arithmetic that
// owes nothing to the library.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/cases/config_file.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/ops/operators.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::ops::test {

__extension__ using Exact = __int128;

/// A tensor on the host.
struct Numbers {
  DType type;
  Shape shape;
  std::vector<int64_t> values = std::vector<int64_t>(size_t(count_values(shape)));

  /// An axis of extent 1 broadcasts, and so do missing leading ones.
  int64_t& operator[](const Shape& index) {
    int64_t at = 0;
    for (size_t i = 0, skipped = index.size() - shape.size(); i < shape.size(); ++i) {
      at = at * shape[i] + (shape[i] == 1 ? 0 : index[skipped + i]);
    }
    return values[size_t(at)];
  }
  Array array() const {
    Array result(type, shape);
    with_type(type, [&]<class T>(T) { std::ranges::copy(values, result.values<T>().begin()); });
    return result;
  }
};

inline Numbers numbers_of(const Array& array) {
  Numbers result{array.type(), array.shape()};
  with_type(array.type(),
            [&]<class T>(T) { std::ranges::copy(array.values<T>(), result.values.begin()); });
  return result;
}

inline void for_each(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  Shape index(shape.size());
  for (int64_t left = count_values(shape); left > 0; --left) {
    visit(index);
    for (size_t i = shape.size(); i-- > 0 && ++index[i] == shape[i];) index[i] = 0;
  }
}

inline Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Exact wrap(Exact value, int bits) { return value << (128 - bits) >> (128 - bits); }

inline Exact rounded(Exact numerator, Exact denominator, Rounding rounding) {
  if (denominator < 0) return rounded(-numerator, -denominator, rounding);
  if (rounding == Rounding::Up) return -rounded(-numerator, denominator, Rounding::Down);
  if (rounding == Rounding::Nearest) {
    return rounded(2 * numerator + denominator, 2 * denominator, Rounding::Down);
  }
  if (rounding == Rounding::HalfEven) {
    const Exact nearest = rounded(numerator, denominator, Rounding::Nearest);
    const bool is_half = 2 * (nearest * denominator - numerator) == denominator;
    return is_half && nearest % 2 != 0 ? nearest - 1 : nearest;
  }
  return numerator / denominator - (numerator % denominator < 0 ? 1 : 0);
}

inline Exact shifted(Exact value, int amount, Rounding rounding) {
  return amount < 0 ? value << -amount
                    : rounded(value, Exact{1} << std::min(amount, 120), rounding);
}

inline int64_t narrowed(Exact value, DType type, Overflow overflow) {
  if (overflow == Overflow::Saturate) {
    return int64_t(std::clamp<Exact>(value, lowest(type), highest(type)));
  }
  return int64_t(type == DType::UInt8 ? value & 255 : wrap(value, 8 * size_of(type)));
}

/// One seeded trial, on a device that the seed picks.
class Trial {
 public:
  explicit Trial(uint32_t seed, const std::string& backend = "sim")
      : Trial(seed, device_for(seed, backend)) {}
  Trial(uint32_t seed, const DeviceOptions& options)
      : random(seed), device(open_device(options)), chain(device), seed_(seed) {}

  int64_t between(int64_t least, int64_t most) {
    return least + int64_t(random() % uint64_t(most - least + 1));
  }
  bool coin() { return between(0, 1) == 1; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }
  /// Often 1, a prime, or a whole number of blocks.
  int64_t extent(int64_t most) {
    return coin() ? between(1, most)
                  : std::min<int64_t>(most, one_of({1, 1, 2, 7, 13, 16, 17, 31, 32}));
  }
  DType any_type() { return one_of({DType::Int8, DType::UInt8, DType::Int16, DType::Int32}); }
  DType any_type_or_int64() { return between(0, 4) == 0 ? DType::Int64 : any_type(); }
  Output any_output() {
    return {.type = any_type_or_int64(),
            .rounding = Rounding(between(0, 3)),
            .overflow = between(0, 2) == 0 ? Overflow::Wrap : Overflow::Saturate};
  }

  /// Of every magnitude, with many extremes.
  Numbers numbers(DType type, const Shape& shape) {
    Numbers result{type, shape};
    for (int64_t& value : result.values) {
      const auto kind = random() % 8;
      const Exact high = type == DType::Int64 ? Exact{random()} << 32 : 0;
      value = narrowed(high + random(), type, Overflow::Wrap) >>
              (kind == 2 ? between(0, value_bits(type)) : 0);
      if (kind < 2) value = kind == 0 ? lowest(type) : highest(type);
    }
    return result;
  }
  Tensor tensor(const Numbers& values) { return chain.constant(values.array()); }

  /// Runs the chain, whose checker must stay silent, and compares.
  void expect(const Tensor& tensor, const Numbers& expected) {
    INFO(fmt::format("seed {}, {} {} {}", seed_, name(device.design().core), name(device.target()),
                     to_json(device.config())));
    const RunResult run = chain.run();
    for (const Diagnostic& warning : run.warnings) FAIL(warning.message);
    uint64_t allowance = 0;
    for (const Program& program : chain.programs()) allowance += program.cycle_allowance;
    REQUIRE(run.counters.cycles() <= allowance);
    REQUIRE(tensor.type() == expected.type);
    REQUIRE(tensor.shape() == expected.shape);
    const Numbers actual = numbers_of(chain.read(tensor));
    const auto [got, wanted] = std::ranges::mismatch(actual.values, expected.values);
    if (got == actual.values.end()) return;
    FAIL(fmt::format("value {} of {} is {}, not {}", got - actual.values.begin(),
                     to_string(expected.shape), *got, *wanted));
  }

  std::mt19937 random;
  Device device;
  Chain chain;

 private:
  // Small buffers make modest shapes larger than every buffer.
  static DeviceOptions device_for(uint32_t seed, const std::string& backend) {
    constexpr std::array<Config, 7> kConfigs{
        {{},
         {.log_batch = 2,
          .log_block = 3,
          .log_inp_bytes = 16,
          .log_wgt_bytes = 16,
          .log_acc_bytes = 18},
         {.log_block = 5, .log_inp_bytes = 16, .log_wgt_bytes = 20, .log_acc_bytes = 18},
         {.log_uop_bytes = 7, .log_inp_bytes = 10, .log_wgt_bytes = 12, .log_acc_bytes = 13},
         {.log_batch = 1,
          .log_block = 2,
          .log_uop_bytes = 4,
          .log_inp_bytes = 9,
          .log_wgt_bytes = 7,
          .log_acc_bytes = 11},
         {.log_batch = 3,
          .log_block = 1,
          .log_uop_bytes = 10,
          .log_inp_bytes = 10,
          .log_wgt_bytes = 8,
          .log_acc_bytes = 14},
         {.log_block = 0,
          .log_uop_bytes = 9,
          .log_inp_bytes = 7,
          .log_wgt_bytes = 6,
          .log_acc_bytes = 10}}};
    DeviceOptions chosen{backend};
    chosen.design.core = Core(seed % 2);
    chosen.simulation.coherent = seed % 3 != 0;
    if (backend != "sim") return chosen;
    chosen.design.config = kConfigs[seed % kConfigs.size()];
    if (seed % 5 > 2) chosen.simulation.target = Target(seed % 5 - 2);
    if (seed % 15 == 2) chosen.simulation.target = Target::Unextended;
    return chosen;
  }

  uint32_t seed_;
};

/// Runs `check` for `count` seeds on the model, and for four on the RTL where it is built.
/// VTAKIT_OPS_TRIALS multiplies the count, for a longer search.
inline void for_each_trial(uint32_t count, const std::function<void(Trial&)>& check) {
  if (const char* factor = std::getenv("VTAKIT_OPS_TRIALS")) count *= uint32_t(std::stoul(factor));
  for (uint32_t seed = 0; seed < count + 4; ++seed) {
    const bool is_built =
        std::string_view(VTAKIT_RTL_CORES).find(name(Core(seed % 2))) != std::string::npos;
    if (seed >= count && !is_built) {
      WARN("skipped a trial on the RTL: the " << name(Core(seed % 2)) << " core is not built");
      continue;
    }
    CAPTURE(seed);
    Trial trial(seed, seed < count ? "sim" : "rtl");
    check(trial);
  }
}

inline constexpr const char* kNoRefusal = "nothing was refused";

/// The message of the Error that `act` throws.
inline std::string refusal(const std::function<void()>& act) {
  try {
    act();
  } catch (const Error& error) {
    return error.what();
  }
  return kNoRefusal;
}

inline bool refuses(const std::function<void()>& act, std::string_view words) {
  const std::string message = refusal(act);
  UNSCOPED_INFO(message);
  return message.find(words) != std::string::npos;
}

}  // namespace vtakit::ops::test
