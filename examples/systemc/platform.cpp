#include "platform.hpp"

#include "vtakit/driver/mmio.hpp"

namespace platform {
namespace {

using namespace vtakit;
using sc_core::sc_time;

// All that the driver needs from a system: here, bus transactions, the interrupt and the memory.
class ProcessorPlatform final : public Platform {
 public:
  ProcessorPlatform(System& system, const Design& design, Target target)
      : system_(system), design_(design), target_(target) {}

  Design design() const override { return design_; }
  Target target() const override { return target_; }

  uint32_t read_register(uint32_t offset) override {
    return access(tlm::TLM_READ_COMMAND, offset, 0);
  }
  void write_register(uint32_t offset, uint32_t value) override {
    access(tlm::TLM_WRITE_COMMAND, offset, value);
  }

  // The driver calls this once it has seen the device running. Sleeps until that comes to rest.
  uint64_t advance(uint64_t cycles) override {
    write_register(reg::kInterruptEnable, sim::Accelerator::kInterruptAtRest);
    write_register(reg::kGlobalInterruptEnable, 1);
    const uint64_t start = sc_core::sc_time_stamp().value();
    const sc_time& period = system_.vta.clock_period();
    sc_core::wait(period * double(cycles), system_.interrupt.posedge_event());
    write_register(reg::kInterruptStatus, read_register(reg::kInterruptStatus));
    if (system_.interrupt.read()) sc_core::wait(system_.interrupt.negedge_event());
    return (sc_core::sc_time_stamp().value() - start) / period.value();
  }

  DmaRegion allocate(size_t bytes) override { return system_.memory.pages.allocate(bytes); }
  void release(const DmaRegion& region) noexcept override { system_.memory.release(region); }
  void flush(const DmaRegion& /*region*/, size_t /*offset*/, size_t /*bytes*/) override {}
  void invalidate(const DmaRegion& /*region*/, size_t /*offset*/, size_t /*bytes*/) override {}

  std::vector<Diagnostic> take_diagnostics(Awaited awaited) override {
    return system_.vta.machine().take_diagnostics(awaited);
  }

 private:
  uint32_t access(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    sc_time delay;
    if (!systemc::transport(*system_.processor.operator->(), command, kZynq7000Registers + offset,
                            &value, sizeof value, delay)) {
      throw Error("the bus refused a register access");
    }
    return value;
  }

  System& system_;
  Design design_;
  Target target_;
};

}  // namespace

Memory::Memory(const sc_core::sc_module_name& name) : sc_module(name) {
  socket.register_b_transport(this, &Memory::transport);
  socket.register_get_direct_mem_ptr(this, &Memory::grant_dmi);
}

void Memory::release(const DmaRegion& region) {
  socket->invalidate_direct_mem_ptr(region.address, region.address + region.size - 1);
  pages.release(region);
}

void Memory::transport(Payload& payload, sc_time& /*delay*/) {
  ++transactions;
  const uint64_t address = payload.get_address();
  auto* data = reinterpret_cast<std::byte*>(payload.get_data_ptr());
  const size_t size = payload.get_data_length();
  const bool ok = payload.is_read()    ? pages.read(address, {data, size})
                  : payload.is_write() ? pages.write(address, {data, size})
                                       : pages.is_allocated(address, size);
  payload.set_response_status(ok ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

bool Memory::grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) {
  if (!grants_dmi) return false;
  const Dram::Window window = pages.window(payload.get_address());
  const bool exists = window.data != nullptr;
  dmi.set_start_address(exists ? window.begin : payload.get_address());
  dmi.set_end_address(exists ? window.end - 1 : payload.get_address());
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(window.data));
  dmi.allow_read_write();
  return exists;
}

Bus::Bus(const sc_core::sc_module_name& name) : sc_module(name) {
  masters.register_b_transport(this, &Bus::transport);
  masters.register_get_direct_mem_ptr(this, &Bus::grant_dmi);
  memory.register_invalidate_direct_mem_ptr(this, &Bus::invalidate_dmi);
}

void Bus::transport(int master, Payload& payload, sc_time& delay) {
  constexpr int kProcessor = 0;
  if (master != kProcessor || payload.get_address() < kZynq7000Registers) {
    return memory->b_transport(payload, delay);
  }
  payload.set_address(payload.get_address() - kZynq7000Registers);
  registers->b_transport(payload, delay);
}

bool Bus::grant_dmi(int /*master*/, Payload& payload, tlm::tlm_dmi& dmi) {
  return memory->get_direct_mem_ptr(payload, dmi);
}

void Bus::invalidate_dmi(sc_dt::uint64 first, sc_dt::uint64 last) {
  for (int i = 0; i < int(masters.size()); ++i) masters[i]->invalidate_direct_mem_ptr(first, last);
}

System::System(const sc_core::sc_module_name& name, const Design& design,
               const SimulationOptions& options, Software software)
    : sc_module(name),
      vta("vta", design, options),
      design_(design),
      target_(options.target),
      software_(std::move(software)) {
  processor.bind(bus.masters);
  vta.dma.bind(bus.masters);
  bus.memory.bind(memory.socket);
  bus.registers.bind(vta.registers);
  vta.interrupt.bind(interrupt);
  SC_THREAD(run_software);
  set_stack_size(8 << 20);
}

Device System::open_device() {
  return Device(std::make_shared<ProcessorPlatform>(*this, design_, target_));
}

void System::run_software() {
  try {
    software_(*this);
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void System::simulate() {
  sc_core::sc_start();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace platform
