// The Trace Event Format's JSON, which Perfetto and chrome://tracing read.

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <ostream>
#include <unordered_map>

#include "vtakit/isa/disassemble.hpp"
#include "vtakit/profile/layers.hpp"
#include "vtakit/runtime/critical_path.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit {
namespace {

using nlohmann::json;

// A trace may have millions of events, so each is written as soon as it is made. Those of
// instructions and tokens fill their numbers into fixed text, which is several times as fast as
// building an object. Every string comes from the JSON library.
class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Profile& profile)
      : out_(out), profile_(profile), codec_(profile.design.config) {}

  void write() {
    const Design& design = profile_.design;
    const std::string title =
        fmt::format("VTA {} core at {} MHz", name(design.core), design.clock_mhz);
    out_ << R"({"displayTimeUnit": "ns", "otherData": {"vtakit_trace_version": 1}, )"
         << "\"traceEvents\": [\n"
         << metadata("process_name", "name", title);
    for (const Module module : kModules) {
      write_track(track_of(module), name(module), int(module));
    }
    write_layers();
    for (const Retirement& retirement : profile_.retirements) write_slice(retirement);
    size_t id = 0;
    for (const Handover& handover : handovers(profile_)) write_flow(handover, ++id);
    out_ << "\n]}\n";
  }

 private:
  static constexpr int kLayerTrack = 1;
  static int track_of(Module module) { return kLayerTrack + 1 + int(module); }

  static json metadata(const char* kind, const char* key, const json& value) {
    return {{"ph", "M"}, {"pid", 1}, {"name", kind}, {"args", {{key, value}}}};
  }

  uint64_t nanoseconds(uint64_t cycle) const { return cycle * 1000 / profile_.design.clock_mhz; }

  // Readers may round times down, and neighbours that then overlap would nest: end 1 ns early.
  uint64_t nanoseconds_between(uint64_t first_cycle, uint64_t end_cycle) const {
    return std::max<uint64_t>(nanoseconds(end_cycle) - nanoseconds(first_cycle), 1) - 1;
  }

  static std::string microseconds(uint64_t nanoseconds) {
    return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
  }

  void write_event(json event, int track) {
    event["tid"] = track;
    out_ << ",\n" << event.dump(-1, ' ', false, json::error_handler_t::replace);
  }

  void write_track(int track, std::string_view title, int position) {
    write_event(metadata("thread_name", "name", title), track);
    write_event(metadata("thread_sort_index", "sort_index", position), track);
  }

  // On a track above the modules'.
  void write_layers() {
    if (profile_.layer_starts.empty()) return;
    write_track(kLayerTrack, "layers", -1);
    for (const auto& [index, begin, end] : layer_spans(profile_)) {
      if (begin == end) continue;
      const Profile::Layer& layer = profile_.layers[index];
      const json details{
          {"operators", layer.operators}, {"start_cycle", begin}, {"cycles", end - begin}};
      write_event({{"ph", "X"},
                   {"pid", 1},
                   {"cat", "layer"},
                   {"name", layer.name},
                   {"ts", double(nanoseconds(begin)) / 1000},
                   {"dur", double(nanoseconds_between(begin, end)) / 1000},
                   {"args", details}},
                  kLayerTrack);
    }
  }

  void write_slice(const Retirement& one) {
    const std::string text = disassemble(codec_, one.bits);
    const Work work = effort_of(codec_, one.bits).work;
    const bool is_named =
        work == Work::Alu || opcode_of(one.bits) == Opcode::Finish ||
        ((work == Work::Gemm || work == Work::Store) && needs_extension(one.bits));
    const auto title = is_named ? std::string_view(text).substr(0, text.find(' ')) : name(work);
    std::string& quoted_title = quoted_titles_[std::string(title)];
    if (quoted_title.empty()) quoted_title = json_string(title);
    out_ << ",\n"
         << fmt::format(R"({{"ph":"X","pid":1,"tid":{},"cat":"instruction","name":{},"ts":{},)"
                        R"("dur":{},"args":{{"launch":{},"index":{},"start_cycle":{},)"
                        R"("cycles":{},"instruction":{}}}}})",
                        track_of(one.module), quoted_title, microseconds(nanoseconds(one.start)),
                        microseconds(nanoseconds_between(one.start, one.end)), one.launch,
                        one.index, one.start, one.end - one.start, json_string(text));
  }

  // Each end binds to the slice around it, and an instruction takes at least two cycles.
  void write_flow(const Handover& handover, size_t id) {
    const auto write_end = [&](std::string_view phase, Module module, uint64_t cycle) {
      out_ << ",\n"
           << fmt::format(R"({{{},"pid":1,"tid":{},"cat":"token","name":"token","id":{},"ts":{}}})",
                          phase, track_of(module), id, microseconds(nanoseconds(cycle)));
    };
    const Retirement& giver = profile_.retirements[handover.giver];
    const Retirement& taker = profile_.retirements[handover.taker];
    write_end(R"("ph":"s")", giver.module, giver.end - 1);
    write_end(R"("ph":"f","bp":"e")", taker.module, taker.start + 1);
  }

  std::ostream& out_;
  const Profile& profile_;
  Codec codec_;
  std::unordered_map<std::string, std::string> quoted_titles_;  // There are only a dozen.
};

}  // namespace

void write_trace(std::ostream& out, const Profile& profile) { TraceWriter(out, profile).write(); }

}  // namespace vtakit
