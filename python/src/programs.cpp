#include <fmt/core.h>
#include <nanobind/stl/tuple.h>

#include <sstream>

#include "bindings.hpp"
#include "shared_device.hpp"
#include "vtakit/isa/disassemble.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/profile/layers.hpp"
#include "vtakit/runtime/assembly.hpp"
#include "vtakit/sim/estimate.hpp"

// Programs, cases, and what comes of running them.

namespace vtakit::python {
namespace {

using Path = std::filesystem::path;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_diagnostic(nb::module_& m) {
  using State = std::tuple<bool, uint8_t, uint32_t, std::string>;
  nb::class_<Diagnostic>(m, "Diagnostic", "One finding of the checker or of the core.")
      .def_prop_ro("severity", [](const Diagnostic& self) { return name(self.severity).data(); })
      .def_prop_ro("kind", [](const Diagnostic& self) { return name(self.kind).data(); })
      .def_ro("instruction", &Diagnostic::instruction, "Counted from 0 in its launch.")
      .def_ro("message", &Diagnostic::message)
      .def("__repr__", [](const Diagnostic& self) { return to_string(self); })
      .def("__getstate__",
           [](const Diagnostic& self) {
             return State{self.severity == Severity::Error, uint8_t(self.kind), self.instruction,
                          self.message};
           })
      .def("__setstate__", [](Diagnostic* self, const State& state) {
        const auto& [is_error, kind, instruction, message] = state;
        new (self) Diagnostic{Severity(is_error), FaultKind(kind), instruction, message};
      });
}

const Profile& timeline_of(const RunRecord& run) {
  if (run.profile->retirements.empty()) {
    throw Error("this run has no timeline: it needs the sim or rtl back end, and timeline=True");
  }
  return *run.profile;
}

std::optional<std::string> as_html(const RunRecord& run) {
  if (run.profile->retirements.empty()) return std::nullopt;  // A notebook then shows the summary.
  std::ostringstream out;
  write_report_fragment(out, *run.profile, "vtakit run");
  return out.str();
}

template <void (*kWrite)(std::ostream&, const Profile&)>
void write_view(const RunRecord& run, const Path& file) {
  write_file(file, [&profile = timeline_of(run)](std::ostream& out) { kWrite(out, profile); });
}

void bind_run(nb::module_& m) {
  nb::class_<RunRecord>(m, "Run", "Prints as a summary. A notebook also shows its timeline.")
      .def_prop_ro("cycles", [](const RunRecord& self) { return self.profile->counters.cycles(); })
      .def_prop_ro("counters",
                   [](const RunRecord& self) { return to_dict(self.profile->counters); })
      .def_prop_ro("design", [](const RunRecord& self) { return self.profile->design; })
      .def_prop_ro("warnings", [](const RunRecord& self) { return self.warnings; })
      .def("write_log", write_view<write_log>, "file"_a, WithoutGil(),
           "Writes a line for each instruction.")
      .def("write_trace", write_view<write_trace>, "file"_a, WithoutGil(),
           "Writes a trace for Perfetto.")
      .def(
          "write_report",
          [](const RunRecord& self, const Path& file, const std::string& title) {
            const Profile& profile = timeline_of(self);
            write_file(file, [&](std::ostream& out) { write_report(out, profile, title); });
          },
          "file"_a, "title"_a = "vtakit run", WithoutGil(), "Writes one HTML page.")
      .def("_repr_html_", as_html, WithoutGil())
      .def("__repr__", [](const RunRecord& self) {
        const Profile& profile = *self.profile;
        const bool has_layers = !profile.layers.empty() && !profile.retirements.empty();
        std::string text = has_layers ? layer_table(profile) + "\n" : "";
        text += summary(profile.design, profile.counters);
        for (const Diagnostic& warning : self.warnings) text += to_string(warning) + "\n";
        text.pop_back();
        return text;
      });
}

std::vector<std::string> listing(const Program& program) {
  const Codec codec(program.config);
  std::vector<std::string> lines;
  lines.reserve(program.instructions.size());
  for (const RawInstruction& raw : program.instructions) lines.push_back(disassemble(codec, raw));
  return lines;
}

CounterDict estimate(const Program& program, const std::optional<Design>& design) {
  const Design chosen = design.value_or(Design{program.config});
  if (chosen.config != program.config) {
    throw Error("the program was built for another configuration than the design's");
  }
  return to_dict(sim::estimate(chosen, program));
}

std::string to_assembly(const Case& recorded, bool values) {
  std::ostringstream out;
  write_assembly(out, recorded, values);
  return out.str();
}

}  // namespace

void bind_programs(nb::module_& m) {
  bind_diagnostic(m);
  bind_run(m);

  nb::class_<Program>(m, "Program", "Instructions and micro-ops, from a Builder or a Chain.",
                      nb::dynamic_attr())
      .def_ro("config", &Program::config)
      .def("__len__", [](const Program& self) { return self.instructions.size(); })
      .def("disassemble", listing, WithoutGil(), "A line for each instruction.")
      .def("estimate", estimate, "design"_a = nb::none(), "Counters, from the cycle model.");

  nb::class_<Case>(m, "Case", "A program with its data and the results that it expects.")
      .def_ro("config", &Case::config)
      .def("save", write_case, "folder"_a, WithoutGil(), "Writes a new case folder.")
      .def("disassemble", to_assembly, "values"_a = true, WithoutGil(),
           "Text that assembles to the same case.");
  m.def(
      "write_file", [](const Path& file, const std::string& text) { write_file(file, text); },
      "file"_a, "text"_a, WithoutGil(), "Writes text as UTF-8, whole or not at all.");
  m.def(
      "write_file",
      [](const Path& file, const nb::bytes& content) {
        write_file(file, std::string_view(content.c_str(), content.size()));
      },
      "file"_a, "content"_a, "Writes bytes, whole or not at all.");
  m.def(
      "require_writable", [](const Path& file) { require_writable(file); }, "file"_a,
      "Raises now if write_file would refuse the file.");
  m.def("read_case", read_case, "path"_a, WithoutGil(), "Reads a case folder.");
  m.def(
      "assemble",
      [](const std::string& text, const Config& config) { return assemble(text, config).program; },
      "text"_a, "config"_a = Config{}, WithoutGil(), "Makes a case of assembly text.");
  m.def(
      "read_assembly",
      [](const Path& file, const Config& config) { return read_assembly(file, config).program; },
      "file"_a, "config"_a = Config{}, WithoutGil(), "Makes a case of a .vta file.");
}

}  // namespace vtakit::python
