#include <fmt/core.h>
#include <nanobind/stl/string_view.h>

#include "bindings.hpp"
#include "shared_device.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/ops/mlp.hpp"
#include "vtakit/ops/workload.hpp"

// Chains, their tuning, and networks.

namespace vtakit::python {
namespace {

using Path = std::filesystem::path;
using Extents = nb::typed<nb::tuple, nb::int_, nb::ellipsis>;

class ArrayOrFixed : public nb::object {
  NB_OBJECT_DEFAULT(ArrayOrFixed, object, "typing.Any", is_anything)
};

void check_progress(std::string_view /*stage*/, size_t /*done*/, size_t /*total*/) {
  check_signals();
}

Tuning make_tuning(size_t trials, bool on_device, const std::optional<Path>& cache,
                   const std::optional<Path>& predictor) {
  return {{trials, nullptr, cache.value_or(""), predictor.value_or(""), check_progress}, on_device};
}

// Returns valid text, without the byte-order mark of a file.
std::string check_workload(std::string_view json) {
  ops::parse_workload(json);
  return std::string(json.substr(json.find('{')));
}

ops::Timing tune(const std::string& workload, const Design& design, const Tuning& tuning,
                 Target target) {
  if (tuning.on_device) throw Error("tune() has no device: tune a Chain to measure on one");
  return ops::tune(ops::parse_workload(workload), design, tuning.settings, target);
}

std::pair<double, double> fit_predictor(const SharedDevice& device, const Design& assumed,
                                        const Path& file, size_t shapes, uint64_t seed) {
  const ops::FitReport report = device.use([&](Device& plain) {
    return ops::fit_predictor(plain, assumed, file,
                              {.shapes = shapes, .seed = seed, .progress = check_progress});
  });
  return {report.before.error, report.after.error};
}

void bind_tuner(nb::module_& m) {
  nb::class_<Tuning>(m, "Tuning", "How many of the best-ranked schedules to measure, and where.")
      .def(
          "__init__",
          [](Tuning* self, size_t trials, bool on_device, const std::optional<Path>& cache,
             const std::optional<Path>& predictor) {
            new (self) Tuning(make_tuning(trials, on_device, cache, predictor));
          },
          "trials"_a = ops::Tuning::kUsualTrials, nb::kw_only(), "on_device"_a = false,
          "cache"_a = nb::none(), "predictor"_a = nb::none())
      .def_prop_ro("trials", [](const Tuning& self) { return self.settings.trials; });

  nb::class_<ops::Choice>(m, "Choice", "What the tuner settled on for one product or convolution.")
      .def_ro("problem", &ops::Choice::problem)
      .def_prop_ro("schedule", [](const ops::Choice& self) { return to_string(self.schedule); })
      .def_ro("cycles", &ops::Choice::cycles, "Measured if there were trials, or else predicted.")
      .def_ro("candidates", &ops::Choice::candidates)
      .def_ro("trials", &ops::Choice::trials)
      .def_ro("cached", &ops::Choice::cached)
      .def("__repr__", [](const ops::Choice& self) {
        return fmt::format("{}: {} cycles with {}", self.problem, self.cycles,
                           to_string(self.schedule));
      });

  nb::class_<ops::Timing>(m, "Timing", "A tuned workload on the cycle model.")
      .def_ro("choice", &ops::Timing::choice)
      .def_ro("macs", &ops::Timing::macs)
      .def_prop_ro("cycles", [](const ops::Timing& self) { return self.counters.cycles(); })
      .def_prop_ro("counters", [](const ops::Timing& self) { return to_dict(self.counters); })
      .def("__repr__", [](const ops::Timing& self) {
        return fmt::format("{} cycles with {}", self.counters.cycles(),
                           to_string(self.choice.schedule));
      });

  m.def("tune", tune, "workload"_a, "design"_a, "tuning"_a, "target"_a,
        nb::call_guard<nb::gil_scoped_release>());
  m.def("check_workload", check_workload, "json"_a);
  m.def(
      "read_workload", [](const Path& file) { return parse_file(file, 1 << 20, check_workload); },
      "file"_a);
  m.def("fit_predictor", fit_predictor, "device"_a, "assumed"_a, "file"_a, nb::kw_only(),
        "shapes"_a = ops::FitOptions{}.shapes, "seed"_a = ops::FitOptions{}.seed,
        "Learns how a device differs from a design. Returns the mean error before and after.");
}

nb::object fixed_class() { return nb::module_::import_("vtakit.fixed").attr("Fixed"); }

// An array, or a Fixed with its word length.
struct Given {
  explicit Given(const ArrayOrFixed& values) : array(nb::borrow<NumPyArray>(values)) {
    if (PyObject_CheckBuffer(values.ptr()) != 0 || !nb::isinstance(values, fixed_class())) return;
    array = nb::borrow<NumPyArray>(values.attr("values"));
    if (!nb::try_cast(values.attr("iwl"), iwl))
      throw nb::type_error("the iwl must be a whole number");
    is_fixed = true;
  }

  NumPyArray array;
  std::optional<int> iwl;
  bool is_fixed = false;
};

void write(const SharedTensor& self, const ArrayOrFixed& values) {
  Given given(values);
  if (given.is_fixed) {
    given.array = nb::borrow<NumPyArray>(
        values.attr("mantissas")(name(self.tensor.type()), self.tensor.iwl()));
  }
  const Borrowed from(given.array);
  self.chain.use([&](ops::Chain& chain) { chain.write(self.tensor, from.view()); });
}

ArrayOrFixed read(const SharedTensor& self) {
  ops::FixedArray result =
      self.chain.use([&](ops::Chain& chain) { return chain.read_fixed(self.tensor); });
  const NumPyArray values = to_numpy(std::move(result.mantissas));
  return nb::borrow<ArrayOrFixed>(result.iwl ? fixed_class()(values, *result.iwl)
                                             : nb::object(values));
}

void bind_tensor(nb::module_& m) {
  nb::class_<SharedTensor>(m, "Tensor", "Values in device memory: a chain's input, or a result.")
      .def_prop_ro("chain", [](const SharedTensor& self) { return self.chain; })
      .def_prop_ro(
          "dtype",
          [](const SharedTensor& self) {
            return nb::module_::import_("numpy").attr("dtype")(name(self.tensor.type()).data());
          },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"))
      .def_prop_ro("shape",
                   [](const SharedTensor& self) {
                     return nb::borrow<Extents>(nb::tuple(nb::cast(self.tensor.shape())));
                   })
      .def_prop_ro(
          "iwl", [](const SharedTensor& self) { return self.tensor.iwl(); },
          "The integer word length of fixed point: an int16 m means m x 2^(iwl - 15).")
      .def(
          "with_iwl",
          [](const SharedTensor& self, std::optional<int> iwl) {
            return SharedTensor{self.chain, self.tensor.with_iwl(iwl)};
          },
          "iwl"_a.none(), "The same bits under another word length.")
      .def("write", write, "values"_a,
           "Sets an input, until it is written again. A Fixed is rounded to the input's format.")
      .def("read", read, "The values, as a new array, or as a Fixed if they are fixed-point.")
      .def("__repr__", [](const SharedTensor& self) {
        return fmt::format("Tensor({} {})", name(self.tensor.type()),
                           ops::to_string(self.tensor.shape()));
      });
}

void make_chain(SharedChain* self, const SharedDevice& device,
                const std::optional<Tuning>& tuning) {
  new (self) SharedChain(device, [&](Device& plain) {
    return ops::Chain(plain, tuning ? tuning->for_device(plain) : ops::Tuning{});
  });
}

SharedChain chain_for_one_call(const SharedDevice& device, const std::optional<Tuning>& tuning) {
  return {device, [&](Device& plain) {
            return ops::Chain::for_one_call(plain,
                                            tuning ? tuning->for_device(plain) : ops::Tuning{});
          }};
}

SharedTensor input(const SharedChain& self, const NumPyType& dtype, const ops::Shape& shape,
                   std::optional<std::pair<int64_t, int64_t>> bounds) {
  const ops::DType type = to_dtype(dtype);
  std::optional<ops::Interval> interval;
  if (bounds) interval = {bounds->first, bounds->second};
  return {self, self.use([&](ops::Chain& chain) { return chain.input(type, shape, interval); })};
}

SharedTensor input_like(const SharedChain& self, const ArrayOrFixed& values) {
  const Given given(values);
  const Borrowed like(given.array);
  const ops::View& view = like.view();
  return {self, self.use([&](ops::Chain& chain) {
            return chain.input(view.type, view.shape).with_iwl(given.iwl);
          })};
}

SharedTensor constant(const SharedChain& self, const ArrayOrFixed& values) {
  const Given given(values);
  const Borrowed from(given.array);
  return {self, self.use([&](ops::Chain& chain) {
            return chain.constant(from.view()).with_iwl(given.iwl);
          })};
}

using SharedMlp = OnDevice<ops::Mlp>;

void make_mlp(SharedMlp* self, const SharedDevice& device, const std::vector<NumPyArray>& weights,
              const std::vector<NumPyArray>& biases, const NumPyArray& samples,
              const NumPyType& dtype, int64_t batch, const std::optional<Tuning>& tuning) {
  if (weights.size() != biases.size()) {
    throw Error(fmt::format("there are {} weights but {} biases", weights.size(), biases.size()));
  }
  std::vector<Borrowed> borrowed{Borrowed(samples)};
  const auto view = [&](const NumPyArray& array) { return borrowed.emplace_back(array).view(); };
  std::vector<ops::DenseLayer> layers;
  layers.reserve(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    layers.push_back({view(weights[i]), view(biases[i]), i + 1 < weights.size()});
  }
  const ops::DType type = to_dtype(dtype);
  new (self) SharedMlp(device, [&](Device& plain) {
    return ops::Mlp(plain, layers, borrowed.front().view(), type, batch,
                    tuning ? tuning->for_device(plain) : ops::Tuning{});
  });
}

NumPyArray infer(const SharedMlp& self, const NumPyArray& x) {
  const Borrowed from(x);
  std::optional<ops::Array> y;
  self.device().run([&](Device&) {
    y = self.value()(from.view());
    return self.value().result();
  });
  return to_numpy(std::move(*y));
}

void bind_floats(nb::module_& m) {
  nb::class_<SharedMlp>(m, "Mlp", "A quantised MLP with ReLU between its layers, in one launch.")
      .def("__init__", make_mlp, "device"_a, "weights"_a, "biases"_a, nb::kw_only(), "samples"_a,
           "dtype"_a = "int8", "batch"_a, "tuning"_a = nb::none(),
           "Weights are float [inputs, outputs]. The samples calibrate the scales.")
      .def("__call__", infer, "x"_a, "The last layer's float32 output, for x [batch, inputs].")
      .def_prop_ro("programs", [](const SharedMlp& self) {
        return self.use([](ops::Mlp& mlp) { return mlp.chain().programs(); });
      });

  m.def(
      "quantize",
      [](const NumPyArray& values, const NumPyType& dtype, double scale) {
        return to_numpy(ops::quantize(Borrowed(values).view(), to_dtype(dtype), scale));
      },
      "values"_a, "dtype"_a, "scale"_a, "The nearest integers to values x scale, saturated.");
  m.def(
      "dequantize",
      [](const NumPyArray& values, double scale) {
        return to_numpy(ops::dequantize(Borrowed(values).view(), scale));
      },
      "values"_a, "scale"_a, "values / scale, as float32.");
  m.def(
      "integer_word_length",
      [](const NumPyArray& values) { return ops::integer_word_length(Borrowed(values).view()); },
      "values"_a, "The fewest integer bits that hold these values.");
  m.def(
      "fixed_point_scale",
      [](const NumPyType& dtype, int iwl) { return ops::fixed_point_scale(to_dtype(dtype), iwl); },
      "dtype"_a, "iwl"_a, "The scale at which to quantize for an integer word length.");
}

}  // namespace

void bind_chain(nb::module_& m) {
  bind_tuner(m);
  nb::class_<SharedChain> chain(m, "Chain", "Operators that run together, any number of times.");
  bind_tensor(m);
  chain.def("__init__", make_chain, "device"_a, "tuning"_a = nb::none())
      .def("input", input, "dtype"_a, "shape"_a, nb::kw_only(), "bounds"_a = nb::none(),
           "A tensor to write before each run, with integers that stay within any bounds.")
      .def("input_like", input_like, "values"_a,
           "An input of the format and shape of an array or a Fixed.")
      .def("constant", constant, "values"_a, "An input that is written at once.")
      .def(
          "run",
          [](const SharedChain& self) {
            return self.device().run([&](Device&) { return self.value().run(); });
          },
          "The first run assembles the program, and later ones only launch it.")
      .def(
          "estimate",
          [](const SharedChain& self) {
            return to_dict(self.use([](ops::Chain& plain) { return plain.estimate(); }));
          },
          "The counters of a run, from the cycle model.")
      .def_prop_ro(
          "programs",
          [](const SharedChain& self) {
            return self.use([](ops::Chain& plain) { return plain.programs(); });
          },
          "One for each launch.")
      .def_prop_ro(
          "choices",
          [](const SharedChain& self) {
            return self.use([](ops::Chain& plain) { return plain.choices(); });
          },
          "The schedule of each product and convolution.")
      .def_prop_ro(
          "listing",
          [](const SharedChain& self) {
            return self.use([](ops::Chain& plain) { return plain.listing(); });
          },
          "The compiled graph as text, with a line for each node.");
  m.def("chain_for_one_call", chain_for_one_call, "device"_a, "tuning"_a.none(),
        "Its constants borrow their arrays, which the caller must keep alive.");
  bind_floats(m);
}

}  // namespace vtakit::python
