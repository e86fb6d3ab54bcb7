#include "vtakit/systemc/vta.hpp"

#include <cstring>
#include <mutex>
#include <utility>
#include "vtakit/driver/window_map.hpp"

namespace vtakit::systemc {

using sc_core::sc_time;

bool transport(tlm::tlm_fw_transport_if<>& target, tlm::tlm_command command, uint64_t address,
               void* data, size_t bytes, sc_time& delay) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(static_cast<unsigned char*>(data));
  payload.set_data_length(unsigned(bytes));
  payload.set_streaming_width(unsigned(bytes));
  target.b_transport(payload, delay);
  // A target need not know the probe, but a bus still decodes its address.
  return command == tlm::TLM_IGNORE_COMMAND
             ? payload.get_response_status() != tlm::TLM_ADDRESS_ERROR_RESPONSE
             : payload.is_response_ok();
}

class Vta::BusMemory final : public Dram {
 public:
  explicit BusMemory(tlm_utils::simple_initiator_socket<Vta>& socket) : socket_(socket) {}

  void forget() { answers_.clear(); }

  Window window(uint64_t address) override {
    const Window* answer = answers_.find(address, address + 1);
    if (answer == nullptr) answer = &answers_.add(ask(address));
    return answer->data != nullptr ? *answer : Window{};
  }

  bool is_allocated(uint64_t address, size_t size) override {
    return Dram::is_allocated(address, size) ||
           send(tlm::TLM_IGNORE_COMMAND, address, nullptr, size);
  }
  bool read(uint64_t address, std::span<std::byte> bytes) override {
    return Dram::read(address, bytes) ||
           send(tlm::TLM_READ_COMMAND, address, bytes.data(), bytes.size());
  }
  bool write(uint64_t address, std::span<const std::byte> bytes) override {
    if (!Dram::write(address, bytes) && !send(tlm::TLM_WRITE_COMMAND, address,
                                              const_cast<std::byte*>(bytes.data()), bytes.size())) {
      SC_REPORT_ERROR("vtakit", "the memory refused a STORE after it had accepted the address");
    }
    return true;
  }

 private:
  // A refusal has no data, and holds for its range too.
  Window ask(uint64_t address) {
    constexpr uint64_t kLastAddress = UINT32_MAX;
    tlm::tlm_generic_payload payload;
    payload.set_write();
    payload.set_address(address);
    tlm::tlm_dmi dmi;
    const bool granted = socket_->get_direct_mem_ptr(payload, dmi) && dmi.is_read_write_allowed();
    const uint64_t begin = dmi.get_start_address();
    const uint64_t end = std::min<uint64_t>(dmi.get_end_address(), kLastAddress) + 1;
    if (address < begin || address >= end) return {address, address + 1, nullptr};
    return {begin, end, granted ? reinterpret_cast<std::byte*>(dmi.get_dmi_ptr()) : nullptr};
  }

  // Like an AXI burst, no transaction crosses a page.
  bool send(tlm::tlm_command command, uint64_t address, std::byte* data, size_t size) {
    for (size_t done = 0, count = 0; done < size; done += count) {
      count = std::min<size_t>(size - done, kPageBytes - (address + done) % kPageBytes);
      sc_time delay;
      if (!transport(*socket_.operator->(), command, address + done,
                     data != nullptr ? data + done : nullptr, count, delay)) {
        return false;
      }
    }
    return true;
  }

  tlm_utils::simple_initiator_socket<Vta>& socket_;
  WindowMap<> answers_;
};

Vta::Vta(const sc_core::sc_module_name& name, const Design& design,
         const SimulationOptions& options)
    : sc_module(name),
      memory_(std::make_unique<BusMemory>(dma)),
      accelerator_(design, *memory_, options) {
  period_ = sc_time(1.0 / design.clock_mhz, sc_core::SC_US);
  registers.register_b_transport(this, &Vta::access_register);
  dma.register_invalidate_direct_mem_ptr(this, &Vta::invalidate_dmi);
  SC_THREAD(run);
  SC_METHOD(drive_interrupt);
  sensitive << changed_;
}

Vta::~Vta() = default;

void Vta::invalidate_dmi(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) { memory_->forget(); }

void Vta::access_register(tlm::tlm_generic_payload& payload, sc_time& delay) {
  uint32_t value = 0;
  const uint64_t offset = payload.get_address();
  if (offset >= reg::kWindowBytes || offset % sizeof value != 0) {
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  if (payload.get_data_length() != sizeof value || payload.get_streaming_width() < sizeof value) {
    return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  if (payload.get_byte_enable_ptr() != nullptr) {
    return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  }
  // An initiator that runs ahead of simulated time must see the device at its own time.
  if (delay != sc_core::SC_ZERO_TIME) wait(std::exchange(delay, sc_core::SC_ZERO_TIME));

  const std::lock_guard lock(model_);
  if (payload.is_read()) {
    value = accelerator_.read_register(uint32_t(offset));
    std::memcpy(payload.get_data_ptr(), &value, sizeof value);
  } else if (payload.is_write()) {
    std::memcpy(&value, payload.get_data_ptr(), sizeof value);
    accelerator_.write_register(uint32_t(offset), value);
    if (offset == reg::kReset && (value & 1) != 0) {
      was_reset_ = true;
      reset_.notify();
    }
    changed_.notify();
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void Vta::run() {
  constexpr uint64_t kCyclesAhead = 1 << 16;
  for (;;) {
    while (!accelerator_.is_running()) wait(changed_);
    const uint64_t start = sc_core::sc_time_stamp().value();
    was_reset_ = false;
    model_.lock();
    const uint64_t cycles = accelerator_.work_ahead(kCyclesAhead);
    model_.unlock();

    const sc_time end = sc_time::from_value(start + period_.value() * cycles);
    if (end > sc_core::sc_time_stamp()) wait(end - sc_core::sc_time_stamp(), reset_);
    if (was_reset_) continue;
    accelerator_.pass(cycles);
    changed_.notify();
  }
}

}  // namespace vtakit::systemc
