#include "vtakit/network/file.hpp"

#include <cstring>

#include "small_network.hpp"
#include "support/catch.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/network/runner.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::test {
namespace {

using network::parse_network;

// The file as the manual describes it, so that a test can change it and keep the checksum right.
struct Opened {
  explicit Opened(const std::string& content) {
    uint64_t length = 0;
    std::memcpy(&length, &content[16], sizeof length);
    description = content.substr(32, length);
    bytes = content.substr(32 + length);
  }

  std::string sealed(uint64_t version = 1) const {
    uint64_t checksum = 14695981039346656037U;
    for (const char byte : description + bytes)
      checksum = (checksum ^ uint8_t(byte)) * 1099511628211;
    const std::array<uint64_t, 3> header{version, description.size(), checksum};
    return "VTAKITNN" + std::string(reinterpret_cast<const char*>(&header), sizeof header) +
           description + bytes;
  }

  std::string description;
  std::string bytes;
};

std::vector<ops::Array> outputs_of(const network::CompiledNetwork& compiled) {
  Device device = open_device({.cycle_budget = 100'000});
  return network::Runner(device, compiled).run(SmallInputs(1).views()).outputs;
}

TEST_CASE("a saved network is the same network") {
  const SmallNetwork small;
  const Scratch folder;
  network::write_network(small.compiled, folder / "small.vtanet");
  const network::CompiledNetwork loaded = network::read_network(folder / "small.vtanet");
  CHECK(outputs_of(loaded) == outputs_of(small.compiled));
  const std::string content = network::to_file_content(loaded);
  CHECK(content == network::to_file_content(small.compiled));
  CHECK(content == Opened(content).sealed());
}

TEST_CASE("any changed bit, any cut and a newer version are errors") {
  const std::string content = network::to_file_content(SmallNetwork().compiled);
  for (size_t at = 0; at < content.size(); at += at < 40 ? 1 : 13) {
    std::string changed = content;
    changed[at] = char(changed[at] ^ 1 << at % 8);
    REQUIRE_THROWS_AS(parse_network(changed), Error);
    REQUIRE_THROWS_AS(parse_network(content.substr(0, at)), Error);
  }
  CHECK_THROWS_WITH(parse_network(Opened(content).sealed(2)),
                    ContainsSubstring("format version 2"));
}

// The sanitizers' build shows that those which run stay within their memory.
TEST_CASE("with any number of the description changed, a network runs or is an error") {
  const Opened good(network::to_file_content(SmallNetwork().compiled));
  const std::string& text = good.description;
  // Host work has the most arithmetic on indices.
  REQUIRE_THAT(text, ContainsSubstring("\"strides\""));
  size_t refused = 0;
  size_t tried = 0;
  for (size_t at = 0, end = 0; (at = text.find_first_of("0123456789", end)) < text.size();) {
    end = text.find_first_not_of("0123456789.", at);
    const std::string next = std::to_string(std::stoll(text.substr(at, end - at)) + 1);
    for (const char* number : {next.c_str(), "0", "-1", "2147483647", "9223372036854775807"}) {
      Opened bad = good;
      bad.description.replace(at, end - at, number);
      ++tried;
      try {
        outputs_of(parse_network(bad.sealed()));
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > tried / 2);
}

TEST_CASE("a program may not reach outside its memory") {
  network::CompiledNetwork compiled = SmallNetwork().compiled;
  const auto executable = std::make_shared<ops::Executable>(*compiled.executable);
  compiled.executable = executable;
  std::vector<RawInstruction>& instructions = executable->stages.back().program->instructions;
  const auto store = std::ranges::find(instructions, Opcode::Store, opcode_of);
  kFixedSlot<Field::XSize>.set(*store, 1000);
  CHECK_THROWS_WITH(validate(compiled), ContainsSubstring("reaches outside its region"));
}

}  // namespace
}  // namespace vtakit::test
