#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <utility>

#include "vtakit/isa/disassemble.hpp"
#include "vtakit/runtime/profile.hpp"

namespace vtakit {

Recorder::Recorder(Device& device) : device_(device), at_start_(device.counters()) {
  std::array<uint64_t, kModules.size()> ends{};
  ends.fill(at_start_.cycles());
  simulation_of(device).observe([this, ends](const Retirement& retirement) mutable {
    // A module runs one instruction at a time, so only a reset takes its time backwards.
    if (retirement.start < ends[size_t(retirement.module)]) {
      retirements_.clear();
      at_start_ = {};
      ends = {};
    }
    ends[size_t(retirement.module)] = retirement.end;
    retirements_.push_back(retirement);
  });
}

Recorder::~Recorder() { simulation_of(device_).observe({}); }

Profile Recorder::take() {
  Profile profile{device_.design(), device_.counters(), std::exchange(retirements_, {})};
  const Counters before = std::exchange(at_start_, profile.counters);
  profile.first_cycle = before.cycles();
  if (profile.counters.cycles() >= before.cycles()) profile.counters -= before;
  std::ranges::sort(profile.retirements, {},
                    [](const Retirement& any) { return std::pair(any.launch, any.index); });
  return profile;
}

void write_log(std::ostream& out, const Profile& profile) {
  const Codec codec(profile.design.config);
  std::vector<Retirement> by_end = profile.retirements;
  std::ranges::stable_sort(by_end, {}, &Retirement::end);
  constexpr std::string_view kLine = "{:>10} {:>10} {:>8} {:>6} {:>7}  {:7}  {}\n";
  out << fmt::format(kLine, "start", "end", "cycles", "launch", "index", "module", "instruction");
  for (const Retirement& line : by_end) {
    out << fmt::format(kLine, line.start, line.end, line.end - line.start, line.launch, line.index,
                       name(line.module), disassemble(codec, line.bits));
  }
}

}  // namespace vtakit
