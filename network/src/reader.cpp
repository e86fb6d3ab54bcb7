// The way back from writer.cpp. This checks each number's type, and validate() how they fit
// together.

#include <fmt/ranges.h>

#include <cstring>
#include <limits>

#include "container.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/network/file.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::network {
namespace {

using ops::Executable;

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  void read(const JsonInput& json, CompiledNetwork& network) {
    read(json["inputs"], network.inputs);
    read(json["outputs"], network.outputs);
    read(json["layers"], network.layers);
    auto executable = std::make_shared<Executable>();
    read(json["executable"], *executable);
    network.executable = std::move(executable);
  }

 private:
  // ---- Plain values ----

  template <std::integral T>
  static void read(const JsonInput& json, T& number) {
    using Limits = std::numeric_limits<T>;
    number = T(json.integer(Limits::min(), int64_t(std::min<uint64_t>(Limits::max(), INT64_MAX))));
  }
  static void read(const JsonInput& json, double& number) { number = json.number(); }
  static void read(const JsonInput& json, bool& flag) { flag = json.boolean(); }
  static void read(const JsonInput& json, std::string& text) { text = json.text(); }

  template <class Enum, size_t N>
  static void read(const JsonInput& json, Enum& value,
                   const std::array<std::string_view, N>& names) {
    const auto found = std::ranges::find(names, json.text());
    if (found == names.end()) json.refuse(fmt::format("must be one of {}", fmt::join(names, ", ")));
    value = Enum(found - names.begin());
  }

  template <class Item>
  void read(const JsonInput& json, std::vector<Item>& items) {
    for (const JsonInput& item : json.items()) read(item, items.emplace_back());
  }

  template <class Item>
  void read(const std::optional<JsonInput>& json, std::optional<Item>& item) {
    if (json) read(*json, item.emplace());
  }

  // The bytes at [offset, length]. Together they may not exceed the file, or a small one could ask
  // for any amount of memory.
  std::string_view bytes_at(const JsonInput& json) {
    const std::vector<JsonInput> place = json.items();
    if (place.size() != 2) json.refuse("must be an offset and a length");
    const int64_t offset = place[0].integer(0, std::ssize(bytes_));
    const auto length = size_t(place[1].integer(0, std::ssize(bytes_) - offset));
    bytes_taken_ += length;
    if (bytes_taken_ > bytes_.size()) json.refuse("overlaps another array");
    return bytes_.substr(size_t(offset), length);
  }

  template <class Item>
  void read_bytes(const JsonInput& json, std::vector<Item>& items) {
    const std::string_view bytes = bytes_at(json);
    if (bytes.size() % sizeof(Item) != 0) json.refuse("ends in the middle of an item");
    items.resize(bytes.size() / sizeof(Item));
    std::ranges::copy(bytes, reinterpret_cast<char*>(items.data()));
  }

  // ---- The network ----

  static void read(const JsonInput& json, Quantisation& quantisation) {
    quantisation.scale = json["scale"].number();
    read(json["zero_point"], quantisation.zero_point);
  }

  void read(const JsonInput& json, Terminal& terminal) {
    read(json["name"], terminal.name);
    read(json["type"], terminal.type, ops::kDTypeNames);
    read(json["shape"], terminal.shape);
    read(json["value"], terminal.value);
    read(json["axes"], terminal.axes);
    read(json.find("on_device"), terminal.on_device);
    read(json.find("limit"), terminal.limit);
    read(json.find("softmax_axis"), terminal.softmax_axis);
    read(json.find("in_model"), terminal.in_model);
  }

  void read(const JsonInput& json, Layer& layer) {
    read(json["name"], layer.name);
    read(json["operators"], layer.operators);
    read(json["is_on_host"], layer.is_on_host);
    read(json["macs"], layer.macs);
  }

  // ---- Its executable ----

  void read(const JsonInput& json, Executable& executable) {
    read(json["design"], executable.design);
    config_ = executable.design.config;
    read(json["target"], executable.target, kTargetNames);
    read(json["values"], executable.values);
    read(json["regions"], executable.regions);
    read_bytes(json["table"], executable.table);
    read(json["stages"], executable.stages);
    read(json["checks"], executable.checks);
  }

  static void read(const JsonInput& json, Design& design) {
    read(json["core"], design.core, kCoreNames);
    read(json["bus_bits"], design.bus_bits);
    read(json["memory_latency"], design.memory_latency);
    read(json["clock_mhz"], design.clock_mhz);
    for (const ConfigKey& key : kConfigKeys) read(json[key.name], design.config.*key.value);
  }

  static void read(const JsonInput& json, Executable::Region& region) {
    read(json["address"], region.address);
    read(json["bytes"], region.bytes);
  }

  void read(const JsonInput& json, Executable::Value& value) {
    read(json["source"], value.source, kSourceNames);
    read(json["type"], value.type, ops::kDTypeNames);
    read(json["shape"], value.shape);
    read(json["copies"], value.copies);
    if (const auto place = json.find("constant")) {
      const std::string_view bytes = bytes_at(*place);
      if (std::ssize(bytes) != ops::count_values(value.shape) * size_of(value.type)) {
        place->refuse("does not have the size of its value");
      }
      auto array = std::make_shared<ops::Array>(value.type, value.shape);
      std::memcpy(array->bytes().data(), bytes.data(), bytes.size());
      value.constant = {*array, array};
    }
  }

  void read(const JsonInput& json, Executable::Copy& copy) {
    ops::Layout& layout = copy.layout;
    read(json["region"], copy.region);
    read(json["memory"], layout.memory, kMemoryNames);
    read(json["shape"], layout.shape);
    read(json["repeats"], layout.repeats);
    read(json.find("row"), layout.blocking.row);
    read(json.find("column"), layout.blocking.column);
    read(json.find("diagonal"), layout.diagonal);
  }

  void read(const JsonInput& json, Executable::Stage& stage) {
    read(json["host_work"], stage.host_work);
    read(json["marks"], stage.marks);
    read(json["results"], stage.results);
    read(json.find("program"), stage.program);
  }

  void read(const JsonInput& json, Executable::HostWork& work) {
    read(json["from"], work.from);
    read(json["to"], work.to);
    read(json["seen"], work.how.seen);
    read(json["pad"], work.how.pad);
    read(json["pad_end"], work.how.pad_end);
    read(json["fill"], work.how.fill);
    read(json["extents"], work.how.extents);
    read(json["strides"], work.how.strides);
    read(json["first"], work.how.first);
  }

  void read(const JsonInput& json, Executable::Mark& mark) {
    read(json["first_instruction"], mark.first_instruction);
    read(json["layers"], mark.layers);
  }

  void read(const JsonInput& json, Program& program) {
    program.config = config_;
    read_bytes(json["instructions"], program.instructions);
    read_bytes(json["uops"], program.uops);
    read(json["splits"], program.splits);
    read(json["cycle_allowance"], program.cycle_allowance);
  }

  static void read(const JsonInput& json, Executable::Check& check) {
    read(json["of"], check.of);
    read(json["lo"], check.domain.outside.lo);
    read(json["hi"], check.domain.outside.hi);
    check.domain.fraction_bits = int(json["fraction_bits"].integer(INT16_MIN, INT16_MAX));
    read(json["operand"], check.domain.operand);
    read(json["advice"], check.domain.advice);
  }

  std::string_view bytes_;
  uint64_t bytes_taken_ = 0;
  Config config_;
};

}  // namespace

CompiledNetwork parse_network(std::string_view content) {
  const Sections sections = split_sections(content);
  CompiledNetwork network;
  try {
    Reader(sections.bytes).read(JsonInput::parse(sections.description), network);
    validate(network);
  } catch (const Error& error) {
    throw Error(fmt::format("the network is unsound: {}", error.what()));
  }
  return network;
}

}  // namespace vtakit::network
