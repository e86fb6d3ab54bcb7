#include <fmt/core.h>
#include <nanobind/stl/tuple.h>

#include <bit>

#include "bindings.hpp"
#include "convert.hpp"
#include "vtakit/cases/config_file.hpp"
#include "vtakit/runtime/case.hpp"
#include "vtakit/sim/resources.hpp"

namespace vtakit::python {
namespace {

// In the order of kConfigKeys.
constexpr std::array kSizeNames{"batch",     "block",     "uop_bytes",
                                "inp_bytes", "wgt_bytes", "acc_bytes"};

constexpr const char* kEqualsSignature = "def __eq__(self, other: object, /) -> bool";

template <class T>
bool equals(const T& a, const T& b) {
  return a == b;
}

int64_t size_in(const Config& config, size_t i) { return 1 << config.*kConfigKeys[i].value; }

void make_config(Config* config, int64_t batch, int64_t block, int64_t uop_bytes, int64_t inp_bytes,
                 int64_t wgt_bytes, int64_t acc_bytes) {
  const std::array sizes{batch, block, uop_bytes, inp_bytes, wgt_bytes, acc_bytes};
  new (config) Config;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int64_t largest = 1 << kConfigKeys[i].largest;
    if (sizes[i] > largest || sizes[i] < 1 || !std::has_single_bit(uint64_t(sizes[i]))) {
      throw Error(fmt::format("{} is {}; it must be a power of two up to {}", kSizeNames[i],
                              sizes[i], largest));
    }
    config->*kConfigKeys[i].value = std::countr_zero(uint64_t(sizes[i]));
  }
  config->validate();
}

std::string describe(const Config& config) {
  std::string text;
  for (size_t i = 0; i < kSizeNames.size(); ++i) {
    text += fmt::format("{}{}={}", i == 0 ? "Config(" : ", ", kSizeNames[i], size_in(config, i));
  }
  return text + ")";
}

void bind_config(nb::module_& m) {
  const auto preset = [](size_t i) { return nb::arg(kSizeNames[i]) = size_in({}, i); };
  nb::class_<Config> config(m, "Config", "The shape of an accelerator, in powers of two.");
  config
      .def("__init__", make_config, nb::kw_only(), preset(0), preset(1), preset(2), preset(3),
           preset(4), preset(5))
      .def_static("read", read_config, "file"_a, "Reads upstream's vta_config.json.")
      .def("to_json", [](const Config& self) { return to_json(self); })
      .def("depth", &Config::depth, "memory"_a, "Elements in an on-chip buffer.")
      .def_prop_ro("table_index", &Config::table_index, "Where the table begins in param.")
      .def_prop_ro("settings_index", &Config::settings_index, "Where the settings begin in param.")
      .def("element_bytes", &Config::element_bytes, "memory"_a)
      .def("__eq__", equals<Config>, nb::is_operator(), nb::sig(kEqualsSignature))
      .def("__hash__", [](const Config& self) { return nb::hash(nb::cast(describe(self))); })
      .def("__repr__", describe)
      .def("__getstate__", [](const Config& self) { return to_json(self); })
      .def("__setstate__",
           [](Config* self, const std::string& json) { new (self) Config(parse_config(json)); });
  for (size_t i = 0; i < kSizeNames.size(); ++i) {
    config.def_prop_ro(kSizeNames[i], [i](const Config& self) { return size_in(self, i); });
  }
}

using DesignState = std::tuple<Config, Core, uint32_t, uint32_t, uint32_t>;

void make_design(Design* design, const Config& config, Core core, uint32_t bus_bits,
                 uint32_t memory_latency, uint32_t clock_mhz) {
  (new (design) Design{config, core, bus_bits, memory_latency, clock_mhz})->validate();
}

}  // namespace

void bind_design(nb::module_& m) {
  bind_config(m);

  nb::class_<sim::Resources>(m, "Resources", "What the RTL takes of a Xilinx 7-series FPGA.")
      .def_ro("bram36", &sim::Resources::bram36)
      .def_ro("dsp", &sim::Resources::dsp)
      .def("__repr__", [](const sim::Resources& self) {
        return fmt::format("Resources(bram36={}, dsp={})", self.bram36, self.dsp);
      });

  constexpr Design kPreset;
  nb::class_<Design>(m, "Design", "Everything that decides how long a program takes.")
      .def("__init__", make_design, "config"_a = kPreset.config, nb::kw_only(),
           "core"_a = kPreset.core, "bus_bits"_a = kPreset.bus_bits,
           "memory_latency"_a = kPreset.memory_latency, "clock_mhz"_a = kPreset.clock_mhz)
      .def_ro("config", &Design::config)
      .def_ro("core", &Design::core)
      .def_ro("bus_bits", &Design::bus_bits)
      .def_ro("memory_latency", &Design::memory_latency)
      .def_ro("clock_mhz", &Design::clock_mhz)
      .def_prop_ro("peak_macs", &Design::peak_macs, "Multiply-accumulates in one cycle.")
      .def("resources", sim::estimate_resources, "An estimate, by formula.")
      .def("__eq__", equals<Design>, nb::is_operator(), nb::sig(kEqualsSignature))
      .def("__hash__", [](nb::handle_t<Design> self) { return nb::hash(nb::repr(self)); })
      .def("__repr__",
           [](const Design& self) {
             return fmt::format(
                 "Design({}, core='{}', bus_bits={}, memory_latency={}, clock_mhz={})",
                 describe(self.config), name(self.core), self.bus_bits, self.memory_latency,
                 self.clock_mhz);
           })
      .def("__getstate__",
           [](const Design& self) {
             return DesignState{self.config, self.core, self.bus_bits, self.memory_latency,
                                self.clock_mhz};
           })
      .def("__setstate__", [](Design* self, const DesignState& state) {
        std::apply(make_design, std::tuple_cat(std::tuple(self), state));
      });
}

}  // namespace vtakit::python
