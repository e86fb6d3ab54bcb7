#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <exception>
#include <functional>

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/simulated_memory.hpp"
#include "vtakit/systemc/vta.hpp"

// A small virtual platform around the accelerator.
//
//   processor --+          +--> memory
//       ^       +--> bus --+
//       |  +--> +          +--> vta --+--+
//       |  +----------- DMA ----------+  |
//       +------------ interrupt ---------+

namespace platform {

using Payload = tlm::tlm_generic_payload;

/// Only the pages that the processor has allocated answer.
class Memory final : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  vtakit::SimulatedMemory pages;
  bool grants_dmi = true;
  uint64_t transactions = 0;

  explicit Memory(const sc_core::sc_module_name& name);
  void release(const vtakit::DmaRegion& region);

 private:
  void transport(Payload& payload, sc_core::sc_time& delay);
  bool grant_dmi(Payload& payload, tlm::tlm_dmi& dmi);
};

/// The first master finds the registers where a Zynq-7000 has them. All else goes to the memory.
class Bus final : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Bus> masters{"masters"};
  tlm_utils::simple_initiator_socket<Bus> memory{"memory"};
  tlm_utils::simple_initiator_socket<Bus> registers{"registers"};

  explicit Bus(const sc_core::sc_module_name& name);

 private:
  void transport(int master, Payload& payload, sc_core::sc_time& delay);
  bool grant_dmi(int master, Payload& payload, tlm::tlm_dmi& dmi);
  void invalidate_dmi(sc_dt::uint64 first, sc_dt::uint64 last);
};

/// The whole platform. Its processor is a thread that runs `software` natively.
class System final : public sc_core::sc_module {
 public:
  using Software = std::function<void(System&)>;

  tlm_utils::simple_initiator_socket<System> processor{"processor"};
  Bus bus{"bus"};
  Memory memory{"memory"};
  vtakit::systemc::Vta vta;
  sc_core::sc_signal<bool> interrupt{"interrupt"};

  System(const sc_core::sc_module_name& name, const vtakit::Design& design,
         const vtakit::SimulationOptions& options, Software software);

  /// For the software: the ordinary driver, over the processor's socket.
  vtakit::Device open_device();
  /// Simulates until the software has returned, and throws what it threw.
  void simulate();

 private:
  SC_HAS_PROCESS(System);
  void run_software();

  vtakit::Design design_;
  vtakit::Target target_;
  Software software_;
  std::exception_ptr failure_;
};

}  // namespace platform
