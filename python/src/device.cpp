#include <fmt/core.h>

#include "bindings.hpp"
#include "device_keywords.hpp"
#include "lstm/accelerated.hpp"
#include "shared_device.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::python {

void check_signals() {
  const nb::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

SharedDevice::SharedDevice(const DeviceOptions& options, bool records_timeline)
    : state_(new State{options, open_device(options), records_timeline}) {
  state_->device.set_wait_hook(check_signals);
  if (dynamic_cast<SimulatedPlatform*>(&state_->device.platform()) == nullptr) {
    state_->records_timeline = false;
  }
}

SharedDevice::Turn::Turn(const SharedDevice& device) : state_(*device.state_) {
  if (device.is_abandoned()) {
    throw Error("another thread was using this device when the process forked; open a new one");
  }
  ++state_.turns;
  state_.process = getpid();
}

namespace {

using SharedProgram = OnDevice<LoadedProgram>;

void open(SharedDevice* self, const nb::str& backend, const Design& design, bool timeline,
          const nb::kwargs& keywords) {
  keywords["backend"] = backend;
  new (self) SharedDevice(parse_keywords(design, keywords), timeline);
}

RunRecord run_loaded(const SharedDevice& self, const SharedProgram& program) {
  if (program.device() != self) throw Error("the program was loaded on another device");
  return self.run([&](Device& device) { return device.run(program.value()); });
}

// Returns the run, and what differs from the expected results.
std::pair<RunRecord, std::optional<std::string>> replay_on(const SharedDevice& self,
                                                           const Case& recorded) {
  std::optional<std::string> difference;
  RunRecord run = self.run([&](Device& device) {
    ReplayResult result =
        replay(recorded, device, {.compare = self.options().simulation.values != Values::None});
    if (result.faulted_run) throw Fault(std::move(result.diagnostics));
    if (result.mismatch) difference = to_string(*result.mismatch);
    return RunResult{result.counters, std::move(result.diagnostics)};
  });
  return {std::move(run), difference};
}

NumPyArray run_lstm(const SharedDevice& self, uint32_t steps) {
  constexpr uint32_t kMostSteps = 1'000'000;
  if (steps < 1 || steps > kMostSteps) {
    throw Error(fmt::format("there are {} steps; there must be from 1 to {}", steps, kMostSteps));
  }
  std::vector<lstm::Hidden> hidden;
  self.run([&](Device& device) {
    lstm::Accelerated network(device, lstm::default_data(), steps);
    network.set_up();
    RunResult result = network.run();
    hidden = network.hidden();
    return result;
  });
  const ops::View values(hidden.data(), ops::DType::Int8, {steps, lstm::kCells, lstm::kUnits});
  return to_numpy(ops::Array(values));
}

void write_buffer(const SharedBuffer& self, const NumPyArray& values, size_t offset) {
  const Borrowed from(values);
  self.use([&](Buffer& buffer) { buffer.write(ops::Array(from.view()).bytes(), offset); });
}

NumPyArray read_buffer(const SharedBuffer& self, const NumPyType& dtype) {
  const ops::DType type = to_dtype(dtype);
  return to_numpy(self.use([&](Buffer& buffer) {
    const auto size = size_t(ops::size_of(type));
    if (buffer.size() % size != 0) {
      throw Error(fmt::format("{} bytes are no whole number of {}", buffer.size(), name(type)));
    }
    buffer.invalidate();
    return ops::Array(ops::View(buffer.view().data(), type, {int64_t(buffer.size() / size)}));
  }));
}

SharedBuffer upload(const SharedDevice& self, const NumPyArray& values) {
  const Borrowed from(values);
  return {self, [&](Device& device) { return device.upload(ops::Array(from.view()).bytes()); }};
}

}  // namespace

void bind_device(nb::module_& m) {
  nb::class_<SharedBuffer>(m, "Buffer", "Memory shared with a device, freed with this object.")
      .def_prop_ro("address", [](const SharedBuffer& self) { return self.value().address(); })
      .def_prop_ro("nbytes", [](const SharedBuffer& self) { return self.value().size(); })
      .def("write", write_buffer, "values"_a, "offset"_a = 0, "Copies values to a byte offset.")
      .def("read", read_buffer, "dtype"_a = "int8", "A flat copy.");
  const nb::class_<SharedProgram> loaded(m, "LoadedProgram", "A program in device memory.");

  const DeviceOptions preset;
  const std::string signature = fmt::format(
      "def __init__(self, backend: str = '{}', design: Design = ..., *, timeline: bool = True{}) "
      "-> None",
      preset.backend, keyword_parameters());
  nb::class_<SharedDevice>(m, "Device", "An accelerator: the model (sim), the RTL or a board.")
      .def("__init__", open, "backend"_a = preset.backend, "design"_a = preset.design,
           nb::kw_only(), "timeline"_a = true, "options"_a, nb::sig(signature.c_str()))
      .def_prop_ro("backend", [](const SharedDevice& self) { return self.options().backend; })
      .def_prop_ro("design", [](const SharedDevice& self) { return self.design(); })
      .def_prop_ro("config", [](const SharedDevice& self) { return self.design().config; })
      .def_prop_ro("target", &SharedDevice::target, "The hardware to build programs for.")
      .def_prop_ro("last_run", &SharedDevice::last_run, "The latest run, if it ended well.")
      .def(
          "allocate",
          [](const SharedDevice& self, size_t bytes) {
            return SharedBuffer(self, [&](Device& device) { return device.allocate(bytes); });
          },
          "nbytes"_a, "Zeroed memory, aligned for every kind of element.")
      .def(
          "close_wave",
          [](const SharedDevice& self) {
            self.use([](Device& device) { simulation_of(device).close_wave(); });
          },
          "Ends the waveform and writes it now, and not when the device ends.")
      .def("upload", upload, "values"_a, "A buffer with these values, row-major.")
      .def(
          "load",
          [](const SharedDevice& self, const Program& program) {
            return SharedProgram(self, [&](Device& device) { return device.load(program); });
          },
          "program"_a, nb::keep_alive<0, 2>(),
          "Places a program in device memory, to run it many times.")
      .def(
          "run",
          [](const SharedDevice& self, const Program& program) {
            return self.run([&](Device& device) { return device.run(program); });
          },
          "program"_a, "Raises Fault if the program is wrong, and then serves the next.")
      .def("run", run_loaded, "program"_a)
      .def("__repr__", [](const SharedDevice& self) {
        return nb::str("Device({!r}, {!r})").format(self.options().backend, self.design());
      });

  m.def("replay", replay_on, "device"_a, "case"_a);
  m.def("lstm", run_lstm, "device"_a, "steps"_a);
}

}  // namespace vtakit::python
