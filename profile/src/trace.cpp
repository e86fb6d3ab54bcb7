// The Trace Event Format's JSON, which Perfetto and chrome://tracing read.

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "vtakit/isa/disassemble.hpp"
#include "vtakit/profile/layers.hpp"
#include "vtakit/runtime/critical_path.hpp"

namespace vtakit {
namespace {

using nlohmann::json;

// A trace may have millions of events, so each is written as soon as it is made. One object serves
// for all events of a kind: to fill it again is much faster than to build another.
class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Profile& profile)
      : out_(out), profile_(profile), codec_(profile.design.config) {}

  void write() {
    const Design& design = profile_.design;
    const std::string title =
        fmt::format("VTA {} core at {} MHz", name(design.core), design.clock_mhz);
    out_ << kOpening << metadata("process_name", "name", title);
    for (const Module module : kModules) {
      json track = metadata("thread_name", "name", name(module));
      write_event(track, module);
      track = metadata("thread_sort_index", "sort_index", module);
      write_event(track, module);
    }
    write_layers();
    for (const Retirement& retirement : profile_.retirements) write_slice(retirement);
    size_t id = 0;
    for (const Handover& handover : handovers(profile_)) write_flow(handover, ++id);
    out_ << kClosing;
  }

 private:
  // The library cannot write an array piece by piece, so the frame around the events is fixed text.
  static constexpr std::string_view kOpening =
      R"({"displayTimeUnit": "ns", "otherData": {"vtakit_trace_version": 1}, "traceEvents": [)"
      "\n";
  static constexpr std::string_view kClosing = "\n]}\n";

  static json metadata(const char* kind, const char* key, const json& value) {
    return {{"ph", "M"}, {"pid", 1}, {"name", kind}, {"args", {{key, value}}}};
  }

  static double microseconds(uint64_t nanoseconds) { return double(nanoseconds) / 1000; }
  uint64_t nanoseconds(uint64_t cycle) const { return cycle * 1000 / profile_.design.clock_mhz; }

  void write_event(json& event, Module module) {
    event["tid"] = size_t(module) + 2;
    out_ << ",\n" << event.dump();
  }

  // Readers may round times down, and neighbours that then overlap would nest: end 1 ns early.
  void set_times(json& slice, uint64_t first_cycle, uint64_t end_cycle) const {
    const uint64_t start = nanoseconds(first_cycle);
    slice["ts"] = microseconds(start);
    slice["dur"] = microseconds(std::max(nanoseconds(end_cycle), start + 1) - start - 1);
  }

  // On a track above the modules'.
  void write_layers() {
    const auto write = [this](json event) {
      event["tid"] = 1;
      out_ << ",\n" << event.dump(-1, ' ', false, json::error_handler_t::replace);
    };
    if (profile_.layer_starts.empty()) return;
    write(metadata("thread_name", "name", "layers"));
    write(metadata("thread_sort_index", "sort_index", -1));
    for (const auto& [index, begin, end] : layer_spans(profile_)) {
      if (begin == end) continue;
      const Profile::Layer& layer = profile_.layers[index];
      json slice{{"ph", "X"}, {"pid", 1}, {"cat", "layer"}, {"name", layer.name}};
      slice["args"] = {
          {"operators", layer.operators}, {"start_cycle", begin}, {"cycles", end - begin}};
      set_times(slice, begin, end);
      write(std::move(slice));
    }
  }

  void write_slice(const Retirement& one) {
    std::string text = disassemble(codec_, one.bits);
    const Work work = effort_of(codec_, one.bits).work;
    const bool is_named = work == Work::Alu || opcode_of(one.bits) == Opcode::Finish;
    slice_["name"] = is_named ? std::string_view(text).substr(0, text.find(' ')) : name(work);
    set_times(slice_, one.start, one.end);
    json& details = slice_["args"];
    details["launch"] = one.launch;
    details["index"] = one.index;
    details["start_cycle"] = one.start;
    details["cycles"] = one.end - one.start;
    details["instruction"] = std::move(text);
    write_event(slice_, one.module);
  }

  // Each end binds to the slice around it, and an instruction takes at least two cycles.
  void write_flow(const Handover& handover, size_t id) {
    const auto write_end = [&](json& event, Module module, uint64_t cycle) {
      event["id"] = id;
      event["ts"] = microseconds(nanoseconds(cycle));
      write_event(event, module);
    };
    const Retirement& giver = profile_.retirements[handover.giver];
    const Retirement& taker = profile_.retirements[handover.taker];
    write_end(flow_start_, giver.module, giver.end - 1);
    write_end(flow_end_, taker.module, taker.start + 1);
  }

  std::ostream& out_;
  const Profile& profile_;
  Codec codec_;
  json slice_{{"ph", "X"}, {"pid", 1}, {"cat", "instruction"}};
  json flow_start_{{"ph", "s"}, {"pid", 1}, {"cat", "token"}, {"name", "token"}};
  json flow_end_{{"ph", "f"}, {"pid", 1}, {"cat", "token"}, {"name", "token"}, {"bp", "e"}};
};

}  // namespace

void write_trace(std::ostream& out, const Profile& profile) { TraceWriter(out, profile).write(); }

}  // namespace vtakit
