// A network as JSON, with its long arrays set aside as bytes. reader.cpp is the way back.

#include "container.hpp"
#include "vtakit/network/file.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::network {
namespace {

using ops::Executable;

class Writer {
 public:
  std::string content(const CompiledNetwork& network) {
    const JsonOutput description = JsonObject{{"inputs", json(network.inputs)},
                                              {"outputs", json(network.outputs)},
                                              {"layers", json(network.layers)},
                                              {"executable", json(*network.executable)}};
    return join_sections({description.line(), bytes_});
  }

 private:
  // [offset, length], in bytes.
  template <class Values>
  JsonOutput set_aside(const Values& values) {
    const auto bytes = std::as_bytes(std::span(values));
    const std::array place{bytes_.size(), bytes.size()};
    bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return place;
  }

  template <class Item>
  JsonOutput json(const std::vector<Item>& items) {
    std::vector<JsonOutput> all;
    all.reserve(items.size());
    for (const Item& item : items) all.push_back(json(item));
    return all;
  }

  template <class Item>
  void add_if_present(JsonObject& object, const char* key, const std::optional<Item>& item) {
    if (item) object.emplace_back(key, json(*item));
  }

  static JsonOutput json(size_t index) { return index; }

  static JsonOutput json(const Quantisation& quantisation) {
    return JsonObject{{"scale", quantisation.scale}, {"zero_point", quantisation.zero_point}};
  }

  JsonOutput json(const Terminal& terminal) {
    JsonObject object{{"name", terminal.name},
                      {"type", name(terminal.type)},
                      {"shape", terminal.shape},
                      {"value", terminal.value},
                      {"axes", terminal.axes}};
    add_if_present(object, "on_device", terminal.on_device);
    add_if_present(object, "limit", terminal.limit);
    add_if_present(object, "softmax_axis", terminal.softmax_axis);
    add_if_present(object, "in_model", terminal.in_model);
    return object;
  }

  static JsonOutput json(const Layer& layer) {
    return JsonObject{{"name", layer.name},
                      {"operators", layer.operators},
                      {"is_on_host", layer.is_on_host},
                      {"macs", layer.macs}};
  }

  JsonOutput json(const Executable& executable) {
    return JsonObject{{"design", json(executable.design)},    {"target", name(executable.target)},
                      {"values", json(executable.values)},    {"regions", json(executable.regions)},
                      {"table", set_aside(executable.table)}, {"stages", json(executable.stages)},
                      {"checks", json(executable.checks)}};
  }

  static JsonOutput json(const Design& design) {
    JsonObject object{{"core", name(design.core)},
                      {"bus_bits", design.bus_bits},
                      {"memory_latency", design.memory_latency},
                      {"clock_mhz", design.clock_mhz}};
    for (const ConfigKey& key : kConfigKeys)
      object.emplace_back(key.name, design.config.*key.value);
    return object;
  }

  static JsonOutput json(const Executable::Region& region) {
    return JsonObject{{"address", region.address}, {"bytes", region.bytes}};
  }

  JsonOutput json(const Executable::Value& value) {
    JsonObject object{{"source", kSourceNames.at(size_t(value.source))},
                      {"type", name(value.type)},
                      {"shape", value.shape},
                      {"copies", json(value.copies)}};
    add_if_present(object, "constant", value.constant);
    return object;
  }

  JsonOutput json(const ops::ConstantData& constant) {
    return set_aside(ops::Array(constant.view).bytes());
  }

  JsonOutput json(const Executable::Copy& copy) {
    const ops::Layout& layout = copy.layout;
    JsonObject object{{"region", copy.region},
                      {"memory", name(layout.memory)},
                      {"shape", layout.shape},
                      {"repeats", layout.repeats}};
    add_if_present(object, "row", layout.blocking.row);
    add_if_present(object, "column", layout.blocking.column);
    add_if_present(object, "diagonal", layout.diagonal);
    return object;
  }

  JsonOutput json(const Executable::Stage& stage) {
    JsonObject object{{"host_work", json(stage.host_work)},
                      {"marks", json(stage.marks)},
                      {"results", stage.results}};
    add_if_present(object, "program", stage.program);
    return object;
  }

  static JsonOutput json(const Executable::HostWork& work) {
    const ops::Rearrangement& how = work.how;
    return JsonObject{{"from", work.from},      {"to", work.to},          {"seen", how.seen},
                      {"pad", how.pad},         {"pad_end", how.pad_end}, {"fill", how.fill},
                      {"extents", how.extents}, {"strides", how.strides}, {"first", how.first}};
  }

  static JsonOutput json(const Executable::Mark& mark) {
    return JsonObject{{"first_instruction", mark.first_instruction}, {"layers", mark.layers}};
  }

  JsonOutput json(const Program& program) {
    return JsonObject{{"instructions", set_aside(program.instructions)},
                      {"uops", set_aside(program.uops)},
                      {"splits", program.splits},
                      {"cycle_allowance", program.cycle_allowance}};
  }

  static JsonOutput json(const Executable::Check& check) {
    const ops::DomainCheck& domain = check.domain;
    return JsonObject{{"of", check.of},
                      {"lo", domain.outside.lo},
                      {"hi", domain.outside.hi},
                      {"fraction_bits", domain.fraction_bits},
                      {"operand", domain.operand},
                      {"advice", domain.advice}};
  }

  std::string bytes_;
};

}  // namespace

std::string to_file_content(const CompiledNetwork& network) {
  validate(network);
  return Writer().content(network);
}

}  // namespace vtakit::network
