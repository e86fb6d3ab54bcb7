#include "reference_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "vtakit/driver/platform.hpp"
#include "vtakit/isa/error.hpp"

namespace vtakit::hw {
namespace {

constexpr uint8_t kDecodeError = 3;
// On byte lanes that carry nothing, so that a core which uses them goes wrong.
constexpr std::byte kJunk{0xA5};

void require(bool rule_holds, std::string_view rule, uint32_t address) {
  if (rule_holds) return;
  throw Error(fmt::format("the core broke an AXI rule at address {:#x}: {}", address, rule));
}

}  // namespace

ReferenceMemory::ReferenceMemory(Dram& dram, const Design& design,
                                 std::optional<uint64_t> stall_seed)
    : dram_(dram),
      bus_bytes_(design.bus_bits / 8),
      latency_(design.memory_latency),
      read_ports_(design.core == Core::Fast ? kMostReadPorts : 1) {
  if (stall_seed) random_.emplace(*stall_seed);
}

void ReferenceMemory::serve(Pins& pins) {
  Pins::Reads& reads = pins.reads;
  reads.arready = reads.rvalid = reads.rid = reads.rresp = reads.rlast = 0;
  for (uint32_t port = 0; port < read_ports_.size(); ++port) {
    if (is_due(read_ports_[port].bursts)) serve_read_data(port, reads);
    serve_read_address(port, reads);
  }
  pins.writes.bvalid = is_due(unanswered_) && !stalls(write_response_);
  if (pins.writes.bvalid) serve_write_response(pins.writes);
  serve_write_requests(pins.writes);
  ++now_;
}

bool ReferenceMemory::is_due(const std::deque<Burst>& bursts) const {
  return !bursts.empty() && now_ >= bursts.front().due;
}

// Short stalls are common, and now and then one is long enough to fill or drain any pipeline.
bool ReferenceMemory::stalls(Channel& channel) {
  if (!random_ || channel.offering) return false;
  if (now_ < channel.stalled_until) return true;
  const uint64_t bits = (*random_)();
  if (bits % 128 == 0) channel.stalled_until = now_ + (bits >> 8) % 64;
  return bits % 4 == 0;
}

ReferenceMemory::Burst ReferenceMemory::checked_burst(uint32_t address, uint32_t length,
                                                      uint32_t size) const {
  const Burst burst{.address = address, .beats = length + 1, .beat_bytes = 1U << size};
  require(burst.beats <= kMostBeats, "a burst has more than 16 beats", address);
  require(burst.beat_bytes <= bus_bytes_, "a beat is wider than the bus", address);
  require(address % burst.beat_bytes == 0, "a burst is not aligned to its beats", address);
  require(address % kPageBytes + burst.beats * burst.beat_bytes <= kPageBytes,
          "a burst crosses a 4 KiB boundary", address);
  return burst;
}

void ReferenceMemory::serve_read_address(uint32_t port, Pins::Reads& pins) {
  if ((pins.arvalid >> port & 1) == 0 || stalls(read_ports_[port].address)) return;
  pins.arready |= 1U << port;
  Burst& burst = read_ports_[port].bursts.emplace_back(
      checked_burst(pins.araddr[port], pins.arlen[port], pins.arsize >> 3 * port & 7));
  burst.id = pins.arid >> 2 * port & 3;
  burst.due = now_ + latency_;
  burst.failed =
      !dram_.read(burst.address, {burst.data.data(), size_t{burst.beats} * burst.beat_bytes});
}

void ReferenceMemory::serve_read_data(uint32_t port, Pins::Reads& pins) {
  ReadPort& state = read_ports_[port];
  if (stalls(state.data)) return;
  Burst& burst = state.bursts.front();
  const uint32_t offset = burst.beats_done * burst.beat_bytes;
  const bool last = burst.beats_done + 1 == burst.beats;

  std::byte* lanes = &pins.rdata[size_t{port} * bus_bytes_];
  if (burst.beat_bytes < bus_bytes_) std::fill_n(lanes, bus_bytes_, kJunk);
  std::memcpy(lanes + (burst.address + offset) % bus_bytes_, &burst.data[offset], burst.beat_bytes);
  pins.rvalid |= 1U << port;
  pins.rid |= burst.id << 2 * port;
  pins.rresp |= (burst.failed ? kDecodeError : 0) << 2 * port;
  pins.rlast |= uint32_t{last} << port;

  state.data.offering = (pins.rready >> port & 1) == 0;
  if (state.data.offering) return;
  ++burst.beats_done;
  if (last) state.bursts.pop_front();
}

void ReferenceMemory::serve_write_requests(Pins::Writes& pins) {
  pins.awready = pins.awvalid && !stalls(write_address_);
  pins.wready = pins.wvalid && !stalls(write_data_);
  if (pins.awready) unfilled_.push_back(checked_burst(pins.awaddr, pins.awlen, pins.awsize));
  if (pins.wready) early_beats_.push_back({pins.wdata, pins.wstrb, pins.wlast});

  for (; !unfilled_.empty() && !early_beats_.empty(); early_beats_.pop_front()) {
    Burst& burst = unfilled_.front();
    add_beat(burst, early_beats_.front());
    if (burst.beats_done < burst.beats) continue;
    burst.due = now_ + latency_;
    unanswered_.push_back(burst);
    unfilled_.pop_front();
  }
}

void ReferenceMemory::add_beat(Burst& burst, const WriteBeat& beat) const {
  const uint32_t offset = burst.beats_done * burst.beat_bytes;
  const uint32_t lane = (burst.address + offset) % bus_bytes_;
  const uint32_t own_lanes = ((1U << burst.beat_bytes) - 1) << lane;
  require((beat.strobes & ~own_lanes) == 0, "a strobe lies outside its beat", burst.address);
  std::memcpy(&burst.data[offset], &beat.data[lane], burst.beat_bytes);
  burst.strobes[burst.beats_done++] = beat.strobes >> lane;
  require(beat.last == (burst.beats_done == burst.beats), "WLAST is misplaced", burst.address);
}

void ReferenceMemory::serve_write_response(Pins::Writes& pins) {
  const Burst& burst = unanswered_.front();
  const Dram::Window window = dram_.window(burst.address);  // Whole pages, so it holds the burst.
  pins.bresp = window.data == nullptr ? kDecodeError : 0;
  write_response_.offering = !pins.bready;
  if (write_response_.offering) return;

  for (uint32_t byte = 0; window.data != nullptr && byte < burst.beats * burst.beat_bytes; ++byte) {
    if ((burst.strobes[byte / burst.beat_bytes] >> byte % burst.beat_bytes & 1) == 0) continue;
    window.data[burst.address - window.begin + byte] = burst.data[byte];
  }
  unanswered_.pop_front();
}

}  // namespace vtakit::hw
