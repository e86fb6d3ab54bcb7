#pragma once

#include <verilated.h>
#include <verilated_syms.h>
#if VM_COVERAGE
#include <unistd.h>
#include <verilated_cov.h>

#include <atomic>
#endif

#include <algorithm>
#include <cstring>
#include <memory>

#include "power_up.hpp"
#include "variant.hpp"
#include "waveform.hpp"

namespace vtakit::hw {

/// Adapts a class that Verilator made from vta_core, whose port types vary with its parameters.
template <class Top>
class VerilatedCircuit final : public Circuit {
 public:
  static std::unique_ptr<Circuit> make(const SimulationOptions& options) {
    return std::make_unique<VerilatedCircuit>(options);
  }

  explicit VerilatedCircuit(const SimulationOptions& options) {
    context_.threads(1);  // Or each instance would start a pool that it never uses.
    context_.traceEverOn(!options.wave_file.empty());
    power_up(context_, options.power_up_seed, [this] { top_ = std::make_unique<Top>(&context_); });
    top_->s_axi_wstrb = 0xF;
    top_->s_axi_bready = 1;
    top_->s_axi_rready = 1;
    if (options.wave_file.empty()) return;
    wave_ = std::make_unique<Waveform>(
        options.wave_file, [this](VerilatedFstC& writer) { top_->trace(&writer, /*levels=*/99); });
  }

  ~VerilatedCircuit() override {
    // Verilator's destructors find their context through a thread-local pointer.
    Verilated::threadContextp(&context_);
    top_->final();
#if VM_COVERAGE
    static std::atomic<int> instances;
    const std::string file = std::string(VTAKIT_COVERAGE_DIR "/") + top_->modelName() + "-" +
                             std::to_string(getpid()) + "-" + std::to_string(instances++) + ".dat";
    context_.coveragep()->write(file.c_str());
#endif
  }

  void clock(Pins& pins) override {
#if VM_COVERAGE
    context_.assertOn(!pins.in_reset);  // The state that a reset finds may be any.
#endif
    drive(pins);
    half_cycle(0);
    half_cycle(1);
    sample(pins);
  }

  void close_wave() override {
    if (const auto wave = std::move(wave_)) wave->close();
  }

  std::span<const std::byte> ram_word(const std::string& path, uint32_t index) const override {
    const VerilatedVar* words =
        context_.scopeFind(("TOP.vta_core." + path).c_str())->varFind("words");
    return {static_cast<const std::byte*>(words->datap()) + size_t{index} * words->entSize(),
            size_t(words->packed().elements() / 8)};
  }

 private:
  // Verilator keeps vectors little-endian, as Pins does.
  template <class To, class From>
  static void copy_bits(To& to, const From& from) {
    std::memcpy(static_cast<void*>(&to), &from, std::min(sizeof to, sizeof from));
  }

  void half_cycle(uint8_t level) {
    top_->clk_i = level;
    top_->eval_step();
    if (wave_) wave_->record_half_cycle();
  }

  void drive(const Pins& pins) {
    Top& top = *top_;
    top.rst_ni = !pins.in_reset;
    top.s_axi_awvalid = top.s_axi_wvalid = pins.control.write;
    top.s_axi_arvalid = pins.control.read;
    top.s_axi_awaddr = top.s_axi_araddr = pins.control.address;
    top.s_axi_wdata = pins.control.wdata;

    top.m_axi_arready = pins.reads.arready;
    top.m_axi_rvalid = pins.reads.rvalid;
    top.m_axi_rid = pins.reads.rid;
    top.m_axi_rresp = pins.reads.rresp;
    top.m_axi_rlast = pins.reads.rlast;
    copy_bits(top.m_axi_rdata, pins.reads.rdata);

    top.m_axi_awready = pins.writes.awready;
    top.m_axi_wready = pins.writes.wready;
    top.m_axi_bvalid = pins.writes.bvalid;
    top.m_axi_bresp = pins.writes.bresp;
  }

  void sample(Pins& pins) const {
    const Top& top = *top_;
    pins.control.awready = top.s_axi_awready;
    pins.control.bvalid = top.s_axi_bvalid;
    pins.control.arready = top.s_axi_arready;
    pins.control.rvalid = top.s_axi_rvalid;
    pins.control.rdata = top.s_axi_rdata;

    pins.reads.arvalid = top.m_axi_arvalid;
    pins.reads.arid = top.m_axi_arid;
    pins.reads.arsize = top.m_axi_arsize;
    copy_bits(pins.reads.arlen, top.m_axi_arlen);
    copy_bits(pins.reads.araddr, top.m_axi_araddr);
    pins.reads.rready = top.m_axi_rready;

    pins.writes.awvalid = top.m_axi_awvalid;
    pins.writes.awaddr = top.m_axi_awaddr;
    pins.writes.awlen = top.m_axi_awlen;
    pins.writes.awsize = top.m_axi_awsize;
    pins.writes.wvalid = top.m_axi_wvalid;
    pins.writes.wlast = top.m_axi_wlast;
    pins.writes.wstrb = top.m_axi_wstrb;
    copy_bits(pins.writes.wdata, top.m_axi_wdata);
    pins.writes.bready = top.m_axi_bready;

    pins.trace.running = top.trace_running_o;
    pins.trace.dispatch = top.trace_dispatch_o;
    pins.trace.start = top.trace_start_o;
    pins.trace.retire = top.trace_retire_o;
    copy_bits(pins.trace.index, top.trace_index_o);
    copy_bits(pins.trace.instruction, top.trace_instruction_o);
  }

  VerilatedContext context_;
  std::unique_ptr<Top> top_;
  std::unique_ptr<Waveform> wave_;
};

}  // namespace vtakit::hw
