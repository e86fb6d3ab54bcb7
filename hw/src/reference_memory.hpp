#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <vector>

#include "pins.hpp"
#include "vtakit/driver/dram.hpp"
#include "vtakit/isa/design.hpp"

namespace vtakit::hw {

/// The AXI slave behind every port of the core: a fixed latency, one beat a cycle on each channel,
/// any number of bursts outstanding, responses in order, and a decode error from pages that are not
/// allocated. It throws Error on a burst that a Zynq port would not take.
///
/// It reads as early and writes as late as AXI allows, so that a token given too soon shows.
class ReferenceMemory {
 public:
  /// With a seed, every channel also stalls at random.
  ReferenceMemory(Dram& dram, const Design& design, std::optional<uint64_t> stall_seed);

  /// Sets the core's inputs for one cycle, and acts on the handshakes that follow from them.
  void serve(Pins& pins);

 private:
  static constexpr uint32_t kMostBeats = 16;

  struct Burst {
    uint32_t address = 0;
    uint32_t beats = 0;
    uint32_t beat_bytes = 0;
    uint8_t id = 0;
    bool failed = false;
    uint32_t beats_done = 0;
    uint64_t due = 0;  // The cycle of its first read beat, or of its write response.
    std::array<std::byte, kMostBeats * kMostBusBytes> data{};
    std::array<uint16_t, kMostBeats> strobes{};
  };

  struct WriteBeat {
    std::array<std::byte, kMostBusBytes> data;
    uint16_t strobes;
    bool last;
  };

  // One channel's part in the random stalls.
  struct Channel {
    uint64_t stalled_until = 0;
    bool offering = false;  // VALID is up, and may not fall before READY.
  };

  struct ReadPort {
    std::deque<Burst> bursts;
    Channel address;
    Channel data;
  };

  bool is_due(const std::deque<Burst>& bursts) const;
  bool stalls(Channel& channel);
  Burst checked_burst(uint32_t address, uint32_t length, uint32_t size) const;
  void serve_read_address(uint32_t port, Pins::Reads& pins);
  void serve_read_data(uint32_t port, Pins::Reads& pins);
  void serve_write_requests(Pins::Writes& pins);
  void add_beat(Burst& burst, const WriteBeat& beat) const;
  void serve_write_response(Pins::Writes& pins);

  Dram& dram_;
  uint32_t bus_bytes_;
  uint32_t latency_;
  std::optional<std::mt19937_64> random_;
  uint64_t now_ = 0;

  std::vector<ReadPort> read_ports_;
  std::deque<Burst> unfilled_;
  std::deque<WriteBeat> early_beats_;  // Data may come before its address.
  std::deque<Burst> unanswered_;
  Channel write_address_;
  Channel write_data_;
  Channel write_response_;
};

}  // namespace vtakit::hw
