#include "vtakit/isa/config.hpp"

#include <fmt/core.h>

#include "vtakit/isa/design.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/isa/fields.hpp"

namespace vtakit {

void Config::validate() const {
  for (const ConfigKey& key : kConfigKeys) {
    const int value = this->*key.value;
    if (value < 0 || value > key.largest) {
      throw Error(fmt::format("{} is {}; it must be from 0 to {}", key.name, value, key.largest));
    }
  }
  for (const Memory buffer : {Memory::Uop, Memory::Wgt, Memory::Inp, Memory::Acc}) {
    if (log_depth(buffer) < 1 || log_depth(buffer) > kFixedSlot<Field::SramBase>.width) {
      throw Error(
          fmt::format("the {} buffer would hold 2^{} elements of {} bytes; it must hold "
                      "from 2 to 65536",
                      name(buffer), log_depth(buffer), element_bytes(buffer)));
    }
  }
  const FieldSlots slots(*this);
  for (const Format format : {Format::MicroOp, Format::Gemm, Format::Alu}) {
    const int room = format == Format::MicroOp ? 32 : 128;
    if (slots.bits(format) > room) {
      throw Error(fmt::format("the buffers are too deep: the {} fields need {} bits and have {}",
                              kFormatNames[size_t(format)], slots.bits(format), room));
    }
  }
}

void Design::validate() const {
  constexpr uint32_t kLongestLatency = 100'000;
  config.validate();
  if (bus_bits != 64 && bus_bits != 128) {
    throw Error(fmt::format("the bus is {} bits wide; it must be 64 or 128", bus_bits));
  }
  if (memory_latency < 1 || memory_latency > kLongestLatency) {
    throw Error(fmt::format("the memory latency is {}; it must be from 1 to {} cycles",
                            memory_latency, kLongestLatency));
  }
  if (clock_mhz == 0) throw Error("the clock must be at least 1 MHz");
}

}  // namespace vtakit
