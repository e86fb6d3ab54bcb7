#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "models/models.hpp"
#include "shared_device.hpp"
#include "vtakit/network/file.hpp"
#include "vtakit/network/runner.hpp"
#include "vtakit/network/samples.hpp"

namespace vtakit::python {
namespace {

using network::Runner;
using network::Terminal;
using SharedRunner = OnDevice<Runner>;

SharedRunner load_network(const std::filesystem::path& file, const SharedDevice& device,
                          const Tuning& tuning, const std::map<std::string, ops::Shape>& named) {
  const network::InputShapes shapes{named};
  return {device, [&](Device& plain) {
            auto compiled = models::read_if_compiled(file);
            if (compiled) {
              models::require_no_shapes(shapes);
            } else {
              compiled = models::compile(file, plain.design(), plain.target(),
                                         tuning.for_device(plain), shapes);
            }
            return Runner(plain, *std::move(compiled));
          }};
}

// Returns the outputs, and the run of the first sample. Only that one is recorded.
std::pair<std::vector<NumPyArray>, RunRecord> run_network(const SharedRunner& self,
                                                          const std::vector<NumPyArray>& arrays) {
  const network::CompiledNetwork& compiled = self.value().network();
  const std::vector<Borrowed> borrowed(arrays.begin(), arrays.end());
  std::vector<ops::View> inputs;
  inputs.reserve(borrowed.size());
  for (const Borrowed& one : borrowed) inputs.push_back(one.view());
  const int64_t count = count_samples(compiled, inputs);
  std::vector<ops::Array> outputs = room_for_outputs(compiled, count);

  const auto run_sample = [&](int64_t sample) {
    std::vector<ops::View> own = inputs;
    for (size_t i = 0; i < own.size(); ++i) own[i] = sample_of(compiled.inputs[i], own[i], sample);
    network::Inference inference = self.value().run(own);
    network::put_sample(outputs, sample, inference.outputs);
    return std::move(inference.run);
  };
  RunRecord first = self.device().run([&](Device&) { return run_sample(0); },
                                      [&](Profile& run) { models::name_layers(run, compiled); });
  for (int64_t sample = 1; sample < count; ++sample) {
    check_signals();
    self.use([&](Runner&) { run_sample(sample); });
  }

  std::vector<NumPyArray> results;
  results.reserve(outputs.size());
  for (ops::Array& output : outputs) results.push_back(to_numpy(std::move(output)));
  return {std::move(results), std::move(first)};
}

// Returns the counters of one sample on the cycle model, and the multiply-accumulates of its
// layers.
std::pair<CounterDict, uint64_t> time_network(const std::filesystem::path& file,
                                              const Design& design, const Tuning& tuning) {
  Counters counters;
  uint64_t macs = 0;
  {
    const nb::gil_scoped_release released;
    const auto compiled = models::compile(file, design, Target::Vtakit, tuning.settings);
    counters = models::estimate(compiled);
    for (const network::Layer& layer : compiled.layers) macs += layer.macs;
  }
  return {to_dict(counters), macs};
}

// Names come from a file, and need not be UTF-8.
nb::str name_of(const Terminal& terminal) {
  const nb::bytes bytes(terminal.name.data(), terminal.name.size());
  return nb::borrow<nb::str>(bytes.attr("decode")("utf-8", "replace"));
}

using Description = std::tuple<nb::str, std::string_view, ops::Shape>;

std::vector<Description> describe_terminals(const std::vector<Terminal>& terminals) {
  std::vector<Description> all;
  all.reserve(terminals.size());
  for (const Terminal& one : terminals) all.emplace_back(name_of(one), name(one.type), one.shape);
  return all;
}

}  // namespace

void bind_networks(nb::module_& m) {
  nb::class_<SharedRunner>(m, "Runner", "What vtakit.Network is made of.")
      .def_prop_ro("inputs",
                   [](const SharedRunner& self) {
                     return describe_terminals(self.value().network().inputs);
                   })
      .def_prop_ro("outputs",
                   [](const SharedRunner& self) {
                     return describe_terminals(self.value().network().outputs);
                   })
      .def("run", run_network, "inputs"_a)
      .def(
          "save",
          [](const SharedRunner& self, const std::filesystem::path& file) {
            network::write_network(self.value().network(), file);
          },
          "file"_a, nb::call_guard<nb::gil_scoped_release>());
  m.def("load_network", load_network, "file"_a, "device"_a, "tuning"_a, "shapes"_a);
  m.def("time_network", time_network, "file"_a, "design"_a, "tuning"_a);
}

}  // namespace vtakit::python
