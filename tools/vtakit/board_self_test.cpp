#include "board_self_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "lstm/accelerated.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::cli {
namespace {

// Reads `data`, and fills `out`, which has a byte for each lane of `count` accumulators.
using Body = void (*)(Builder& builder, uint32_t data, uint32_t out, uint32_t count);

// The same buffers serve twice with different data, which shows a cache that keeps old lines.
std::vector<int8_t> results_of(Device& device, Body body) {
  const Config& config = device.config();
  const uint32_t count = std::min(
      {config.depth(Memory::Acc) / 2, config.depth(Memory::Inp), config.depth(Memory::Wgt), 256U});
  std::vector<uint8_t> bytes(size_t{2} * count * config.largest_element_bytes());
  const Buffer data = device.allocate(bytes.size());
  const Buffer out = device.allocate(size_t{count} * config.lanes());
  Builder builder(config, device.target());
  body(builder, data.address(), out.address(), count);
  const LoadedProgram program = device.load(builder.finish());

  std::minstd_rand random;
  std::vector<int8_t> results;
  for (int pass = 0; pass < 2; ++pass) {
    std::ranges::generate(bytes, [&] { return uint8_t(random() >> 8); });
    data.write(bytes);
    device.run(program);
    std::ranges::copy(out.read<int8_t>(), std::back_inserter(results));
  }
  return results;
}

template <Body kBody>
std::string compare_with_model(Device& device) {
  Device model = open_device({.design = device.design(), .simulation = {.values = Values::Scalar}});
  const std::vector<int8_t> expected = results_of(model, kBody);
  const std::vector<int8_t> actual = results_of(device, kBody);
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return fmt::format("{} bytes equal the model's", actual.size());
  throw Error(fmt::format("byte {} of {} is {} and should be {}; check the clock and --config",
                          got - actual.begin(), actual.size(), *got, *wanted));
}

void copy(Builder& builder, uint32_t data, uint32_t out, uint32_t count) {
  builder.load(Memory::Acc, 0, {data, count});
  builder.store({out, count}, 0);
}

void multiply(Builder& builder, uint32_t data, uint32_t out, uint32_t count) {
  builder.load(Memory::Inp, 0, {data, count});
  builder.load(Memory::Wgt, 0, {data, count});
  builder.reset(Range{0, count});
  builder.gemm({.uops = {{}}, .outer = {count, 0, 0, 1}, .inner = {count, 1, 1, 0}});
  builder.store({out, count}, 0);
}

void calculate(Builder& builder, uint32_t data, uint32_t out, uint32_t count) {
  const Range values{0, count};
  builder.load(Memory::Acc, 0, {data, 2 * count});
  builder.alu(AluOp::Add, values, Range{count, count});
  builder.alu(AluOp::Max, values, Range{count, count});
  builder.alu(AluOp::Shr, values, Immediate{23});
  builder.alu(AluOp::Min, values, Immediate{200});
  builder.store({out, count}, 0);
}

std::string test_registers(Device& device) {
  for (const uint32_t pattern : {0x5555'5550U, 0xAAAA'AAA0U, 0U}) {
    device.platform().write_register(reg::kInstructionAddress, pattern);
    const uint32_t found = device.platform().read_register(reg::kInstructionAddress);
    if (found != pattern) throw Error(fmt::format("wrote {:#x} and read {:#x}", pattern, found));
  }
  return fmt::format("they hold what is written; programs are built for {}", name(device.target()));
}

std::string test_lstm(Device& device) {
  const lstm::Data data = lstm::default_data();
  lstm::Accelerated accelerated(device, data, data.input_rows());
  accelerated.set_up();
  accelerated.run();
  if (accelerated.hidden() != lstm::run_on_host(data, data.input_rows())) {
    throw Error("h differs from the host's");
  }
  return fmt::format("h1, h2 and h3 of {} steps equal the host's", data.input_rows());
}

}  // namespace

std::vector<BoardFact> self_test(Device& device) {
  using Stage = std::pair<const char*, std::string (*)(Device&)>;
  std::vector<BoardFact> facts;
  for (const auto& [topic, test] :
       {Stage{"registers", test_registers}, Stage{"dma", compare_with_model<copy>},
        Stage{"gemm", compare_with_model<multiply>}, Stage{"alu", compare_with_model<calculate>},
        Stage{"lstm", test_lstm}}) {
    try {
      facts.push_back({topic, test(device)});
    } catch (const Error& error) {
      facts.push_back({topic, error.what(), false});
      break;
    }
  }
  return facts;
}

}  // namespace vtakit::cli
