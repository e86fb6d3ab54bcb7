// No register tells HW_VER 0.0.1 from 0.0.2, but fetch does. The older memory type has two bits, so
// a load of 8-bit accumulators (0b101) is one of weights (0b01) there, and goes to the load module.
// Only compute clears the done flag, which therefore shows where the instruction went.

#include "upstream_probe.hpp"

#include <algorithm>
#include <array>

#include "vtakit/isa/codec.hpp"

namespace vtakit {
namespace {

template <class Condition>
bool comes_true(Platform& platform, Condition condition) {
  constexpr uint64_t kPatienceMicroseconds = 500'000;
  const uint64_t patience = kPatienceMicroseconds * platform.design().clock_mhz;
  for (uint64_t spent = 0; !condition();) {
    if (spent >= patience) return false;
    spent += std::max<uint64_t>(platform.advance(patience / 100), 1);
  }
  return true;
}

}  // namespace

void require_current_encoding(Device& upstream) {
  Platform& platform = upstream.platform();
  const auto is_set = [&](uint32_t flag) { return (platform.read_register(flag) & 1) != 0; };
  const Codec codec(upstream.config());
  const Buffer instructions = upstream.upload(
      std::array{codec.encode({Finish{}}), codec.encode({Load{{.memory = Memory::Acc8Bit}}})});
  const Launch finish{instructions.address(), 1};
  const Launch empty_load{uint32_t(finish.address + sizeof(RawInstruction)), 1};

  upstream.launch(finish);
  if (!comes_true(platform, [&] { return is_set(reg::kDoneValid); }) ||
      !comes_true(platform, [&] { return is_set(reg::kDone); })) {
    throw Error("upstream's core does not finish an empty program; load the bitstream again");
  }
  upstream.launch(empty_load);
  if (!comes_true(platform, [&] { return !is_set(reg::kDone); })) {
    throw Error(
        "this bitstream has the encoding of HW_VER 0.0.1 or older, and would store at twice the "
        "intended addresses; load one of HW_VER 0.0.2");
  }
  upstream.drain();
}

}  // namespace vtakit
