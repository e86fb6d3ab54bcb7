#include <sstream>

#include "bindings.hpp"
#include "convert.hpp"
#include "vtakit/fuzz/campaign.hpp"
#include "vtakit/runtime/assembly.hpp"

VTAKIT_BY_NAME(fuzz::Mode, fuzz::kModeNames);

namespace vtakit::python {
namespace {

// Plain data, which can come back from another machine and be stored as JSON.
using Record = nb::typed<nb::dict, nb::str, nb::any>;

nb::dict to_record(const fuzz::Finding& finding) {
  std::ostringstream assembly;
  write_assembly(assembly, finding.program);
  nb::dict record;
  record["seed"] = finding.seed;
  record["stage"] = name(finding.judgement.failed).data();
  record["message"] = finding.judgement.message;
  record["memory_latency"] = finding.trial.design.memory_latency;
  record["assembly"] = assembly.str();
  return record;
}

Record fuzz_seeds(uint64_t first, uint64_t last, const Design& design, fuzz::Mode mode, bool rtl,
                  bool any_config, bool exact) {
  const fuzz::Report report = [&] {
    const nb::gil_scoped_release released;
    return fuzz::run({design, mode, rtl, any_config, exact, first, last});
  }();
  nb::dict record;
  record["programs"] = report.tally.programs;
  record["instructions"] = report.tally.instructions;
  record["rtl_cycles"] = report.tally.rtl_cycles;
  record["inexact"] = report.tally.inexact;
  record["finding"] = report.finding ? nb::object(to_record(*report.finding)) : nb::none();
  return nb::borrow<Record>(record);
}

}  // namespace

void bind_fuzzer(nb::module_& m) {
  m.def("has_rtl", fuzz::has_rtl, "Whether this build has the rtl back end.");
  m.def("fuzz_seeds", fuzz_seeds, "first"_a, "last"_a, "design"_a, "mode"_a, "rtl"_a,
        "any_config"_a, "exact"_a);
}

}  // namespace vtakit::python
