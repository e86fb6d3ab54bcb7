#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <memory>
#include <systemc>
#include <tlm>

#include "vtakit/sim/accelerator.hpp"

namespace vtakit::systemc {

/// The model as a loosely timed TLM-2.0 module.
///
/// A launch lasts its cycles at the design's clock, whatever delays the memory annotates: the cycle
/// model's own memory latency stands for them. DMA may run ahead of simulated time; done, the
/// status and the interrupt do not.
class Vta final : public sc_core::sc_module {
 public:
  /// Takes aligned 32-bit accesses, at offsets from 0.
  tlm_utils::simple_target_socket<Vta> registers{"registers"};
  /// Uses DMI where that is granted for both reading and writing.
  tlm_utils::simple_initiator_socket<Vta> dma{"dma"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

  explicit Vta(const sc_core::sc_module_name& name, const Design& design = {},
               const SimulationOptions& options = {});
  ~Vta() override;

  const sc_core::sc_time& clock_period() const { return period_; }
  /// For the checker's messages, observers and a look at the buffers.
  sim::Machine& machine() { return accelerator_.machine(); }

 private:
  class BusMemory;
  SC_HAS_PROCESS(Vta);

  void access_register(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void invalidate_dmi(sc_dt::uint64 first, sc_dt::uint64 last);
  void run();
  void drive_interrupt() { interrupt.write(accelerator_.interrupts()); }

  sc_core::sc_time period_;
  std::unique_ptr<BusMemory> memory_;
  sim::Accelerator accelerator_;
  sc_core::sc_event changed_;
  sc_core::sc_event reset_;
  sc_core::sc_mutex model_;  // A memory may wait in mid-instruction, and let the host run.
  bool was_reset_ = false;
};

/// Sends one blocking read, write or probe, and returns whether the target accepted its address.
bool transport(tlm::tlm_fw_transport_if<>& target, tlm::tlm_command command, uint64_t address,
               void* data, size_t bytes, sc_core::sc_time& delay);

}  // namespace vtakit::systemc
