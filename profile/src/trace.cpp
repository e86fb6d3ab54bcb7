// The Trace Event Format's JSON, which Perfetto and chrome://tracing read.

#include <fmt/core.h>

#include <ostream>

#include "vtakit/isa/disassemble.hpp"
#include "vtakit/runtime/critical_path.hpp"

namespace vtakit {
namespace {

std::string microseconds(uint64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Profile& profile)
      : out_(out), profile_(profile), codec_(profile.design.config) {}

  void write() {
    out_
        << R"({"displayTimeUnit": "ns", "otherData": {"vtakit_trace_version": 1}, "traceEvents": [)";
    out_ << fmt::format(
        "\n"
        R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":"VTA {} core at {} MHz"}}}})",
        name(profile_.design.core), profile_.design.clock_mhz);
    for (const Module module : kModules) {
      event('M', module,
            fmt::format(R"("name":"thread_name","args":{{"name":"{}"}})", name(module)));
      event(
          'M', module,
          fmt::format(R"("name":"thread_sort_index","args":{{"sort_index":{}}})", size_t(module)));
    }
    for (const Retirement& retirement : profile_.retirements) slice(retirement);
    size_t id = 0;
    for (const Handover& handover : handovers(profile_)) flow(handover, ++id);
    out_ << "\n]}\n";
  }

 private:
  uint64_t nanoseconds(uint64_t cycle) const { return cycle * 1000 / profile_.design.clock_mhz; }

  void event(char phase, Module module, std::string_view members) {
    out_ << fmt::format(
        ",\n"
        R"({{"ph":"{}","pid":1,"tid":{},{}}})",
        phase, size_t(module) + 2, members);
  }

  void slice(const Retirement& one) {
    // Readers may round times down, and neighbours that then overlap would nest: end 1 ns early.
    const uint64_t start = nanoseconds(one.start);
    const uint64_t length = std::max(nanoseconds(one.end), start + 1) - start - 1;
    const std::string text = disassemble(codec_, one.bits);
    const Work work = effort_of(codec_, one.bits).work;
    const bool is_named = work == Work::Alu || opcode_of(one.bits) == Opcode::Finish;
    event('X', one.module,
          fmt::format(R"("cat":"instruction","name":"{}","ts":{},"dur":{},"args":{{"launch":{},)"
                      R"("index":{},"start_cycle":{},"cycles":{},"instruction":"{}"}})",
                      is_named ? text.substr(0, text.find(' ')) : name(work), microseconds(start),
                      microseconds(length), one.launch, one.index, one.start, one.end - one.start,
                      text));
  }

  // Each end binds to the slice around it, and an instruction takes at least two cycles.
  void flow(const Handover& handover, size_t id) {
    const Retirement& giver = profile_.retirements[handover.giver];
    const Retirement& taker = profile_.retirements[handover.taker];
    const auto members = [&](uint64_t cycle) {
      return fmt::format(R"("cat":"token","name":"token","id":{},"ts":{})", id,
                         microseconds(nanoseconds(cycle)));
    };
    event('s', giver.module, members(giver.end - 1));
    event('f', taker.module, members(taker.start + 1) + R"(,"bp":"e")");
  }

  std::ostream& out_;
  const Profile& profile_;
  Codec codec_;
};

}  // namespace

void write_trace(std::ostream& out, const Profile& profile) { TraceWriter(out, profile).write(); }

}  // namespace vtakit
