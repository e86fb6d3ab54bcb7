// A VTA tensor accelerator, with an AXI4-Lite slave for control and AXI4 masters for data.
//
//   fetch --> dispatch --+----------------------+------------------------+
//                        v                      v                        v
//                       load --(INP, WGT)--> compute --(ACC, PARAM)--> store
//
// The LOG_ parameters are those of vta_config.json. FAST selects the core that issues two micro-ops
// a cycle and reads over four ports: fetch, compute, load, and half of the weights. The write
// channels belong to port 0. All bursts are INCR.
//
// The AXI signals are apart here, as Vivado needs them. The modules below take them as vta_pkg's
// requests and responses, joined in the order of those structs' members.
module vta_core #(
    parameter int LOG_BATCH = 0,
    parameter int LOG_BLOCK = 4,
    parameter int LOG_UOP_BUFF_SIZE = 15,
    parameter int LOG_INP_BUFF_SIZE = 15,
    parameter int LOG_WGT_BUFF_SIZE = 18,
    parameter int LOG_ACC_BUFF_SIZE = 17,
    parameter int FAST = 0,
    parameter int BUS_BITS = 64,
    // DSP slices that the core may use. GEMM multipliers beyond them are built from LUTs.
    parameter int DSP_SLICES = 220,
    localparam int Ports = FAST != 0 ? 4 : 1
) (
    input logic clk_i,
    input logic rst_ni,  // synchronous; low for at least four cycles

    input  logic        s_axi_awvalid,
    output logic        s_axi_awready,
    input  logic [13:0] s_axi_awaddr,
    input  logic        s_axi_wvalid,
    output logic        s_axi_wready,
    input  logic [31:0] s_axi_wdata,
    input  logic [ 3:0] s_axi_wstrb,
    output logic        s_axi_bvalid,
    input  logic        s_axi_bready,
    output logic [ 1:0] s_axi_bresp,
    input  logic        s_axi_arvalid,
    output logic        s_axi_arready,
    input  logic [13:0] s_axi_araddr,
    output logic        s_axi_rvalid,
    input  logic        s_axi_rready,
    output logic [31:0] s_axi_rdata,
    output logic [ 1:0] s_axi_rresp,

    // The read channels of all ports, with port 0 in the low bits.
    output logic [         Ports-1:0] m_axi_arvalid,
    input  logic [         Ports-1:0] m_axi_arready,
    output logic [       Ports*2-1:0] m_axi_arid,
    output logic [      Ports*32-1:0] m_axi_araddr,
    output logic [       Ports*8-1:0] m_axi_arlen,
    output logic [       Ports*3-1:0] m_axi_arsize,
    input  logic [         Ports-1:0] m_axi_rvalid,
    output logic [         Ports-1:0] m_axi_rready,
    input  logic [       Ports*2-1:0] m_axi_rid,
    input  logic [Ports*BUS_BITS-1:0] m_axi_rdata,
    input  logic [       Ports*2-1:0] m_axi_rresp,
    input  logic [         Ports-1:0] m_axi_rlast,

    output logic                  m_axi_awvalid,
    input  logic                  m_axi_awready,
    output logic [          31:0] m_axi_awaddr,
    output logic [           7:0] m_axi_awlen,
    output logic [           2:0] m_axi_awsize,
    output logic                  m_axi_wvalid,
    input  logic                  m_axi_wready,
    output logic [  BUS_BITS-1:0] m_axi_wdata,
    output logic [BUS_BITS/8-1:0] m_axi_wstrb,
    output logic                  m_axi_wlast,
    input  logic                  m_axi_bvalid,
    output logic                  m_axi_bready,
    input  logic [           1:0] m_axi_bresp,

    output logic interrupt_o,

    // The trace port, for verification; it may be left open. Vectors are {store, compute, load}.
    output logic                            trace_running_o,
    output logic [                     2:0] trace_dispatch_o,     // fetch queues an instruction
    output logic [                   127:0] trace_instruction_o,  // which is this
    output logic [                     2:0] trace_start_o,        // one takes its tokens
    output logic [                     2:0] trace_retire_o,       // one gives its tokens
    output logic [                3*32-1:0] trace_index_o         // the place of each in its launch
);

  localparam int Batch = 2 ** LOG_BATCH;
  localparam int Block = 2 ** LOG_BLOCK;
  localparam int Lanes = Batch * Block;
  localparam int LogUopDepth = LOG_UOP_BUFF_SIZE - 2;
  localparam int LogInpDepth = LOG_INP_BUFF_SIZE - LOG_BATCH - LOG_BLOCK;
  localparam int LogWgtDepth = LOG_WGT_BUFF_SIZE - 2 * LOG_BLOCK;
  localparam int LogAccDepth = LOG_ACC_BUFF_SIZE - LOG_BATCH - LOG_BLOCK - 2;
  localparam int BusBytes = BUS_BITS / 8;
  localparam int Banks = FAST != 0 ? 2 : 1;
  localparam int LoadPorts = FAST != 0 ? 2 : 1;
  localparam int StoreLanes = Lanes < BusBytes ? Lanes : BusBytes;

  localparam int Load = 0, Compute = 1, Store = 2;

  vta_limits #(
      .Block(Block),
      .LogUopDepth(LogUopDepth),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .LogAccDepth(LogAccDepth),
      .Banks(Banks),
      .BusBytes(BusBytes)
  ) i_limits ();

  // ---------------------------------------------------------------------------------------------
  // Control

  logic core_rst_n, flush, faulted, fetch_enable, fetch_finished, finish;
  logic [vta_pkg::IndexBits-1:0] fault_index;
  logic [2:0] enable, start, stop, retire;
  logic [31:0] instruction_count, instruction_address;
  logic [31:0] inp_base, wgt_base, uop_base, acc_base, out_base;
  vta_pkg::report_t fetch_report, load_report, compute_report, store_report;
  vta_pkg::activity_t load_activity, compute_activity, store_activity;
  logic inp_loaded, wgt_loaded, diag_loaded, acc_loaded, param_loaded, uop_loaded, stored;
  logic [1:0] gemm_uops, alu_uops;

  vta_control #(
      .ConfigWord(32'({
        5'(LOG_ACC_BUFF_SIZE), 5'(LOG_WGT_BUFF_SIZE), 5'(LOG_INP_BUFF_SIZE), 5'(LOG_UOP_BUFF_SIZE),
        5'(LOG_BLOCK), 5'(LOG_BATCH)
      })),
      .CoreWord(32'({BUS_BITS == 128, FAST != 0})),
      .Lanes(Lanes),
      .Block(Block)
  ) i_control (
      .clk_i,
      .rst_ni,
      .axi_request_i({
        s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
        s_axi_awaddr, s_axi_araddr, s_axi_wdata, s_axi_wstrb
      }),
      .axi_response_o({
        s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid,
        s_axi_bresp, s_axi_rresp, s_axi_rdata
      }),
      .interrupt_o,
      .enable_o({enable, fetch_enable}),
      .finished_i({retire, fetch_finished}),
      .core_rst_no(core_rst_n),
      .flush_o(flush),
      .fault_index_o(fault_index),
      .faulted_o(faulted),
      .running_o(trace_running_o),
      .finish_i(finish),
      .instruction_count_o(instruction_count),
      .instruction_address_o(instruction_address),
      .inp_base_o(inp_base),
      .wgt_base_o(wgt_base),
      .uop_base_o(uop_base),
      .acc_base_o(acc_base),
      .out_base_o(out_base),
      .inp_loaded_i(inp_loaded),
      .wgt_loaded_i(wgt_loaded),
      .diag_loaded_i(diag_loaded),
      .acc_loaded_i(acc_loaded),
      .param_loaded_i(param_loaded),
      .uop_loaded_i(uop_loaded),
      .stored_i(stored),
      .gemm_uops_i(gemm_uops),
      .alu_uops_i(alu_uops),
      .fetch_report_i(fetch_report),
      .load_report_i(load_report),
      .compute_report_i(compute_report),
      .store_report_i(store_report),
      .load_activity_i(load_activity),
      .compute_activity_i(compute_activity),
      .store_activity_i(store_activity)
  );

  // ---------------------------------------------------------------------------------------------
  // Read ports. The readers are fetch, compute and load, in order of priority where they share one.

  localparam int Readers = 2 + LoadPorts;
  localparam int PortReaders = Readers / Ports;
  localparam int BurstBits = vta_pkg::BurstBits;
  localparam int BeatBits = vta_pkg::BeatBits;

  logic [Readers*BurstBits-1:0] bursts;
  logic [Readers-1:0] accept;
  logic [Readers*BeatBits-1:0] beats;
  logic [Ports*BUS_BITS-1:0] beat_data;

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    vta_read_port #(
        .Clients (PortReaders),
        .BusBytes(BusBytes)
    ) i_port (
        .clk_i,
        .rst_ni(core_rst_n),
        .bursts_i(bursts[PortReaders*BurstBits*port+:PortReaders*BurstBits]),
        .accept_o(accept[PortReaders*port+:PortReaders]),
        .beats_o(beats[PortReaders*BeatBits*port+:PortReaders*BeatBits]),
        .data_o(beat_data[BUS_BITS*port+:BUS_BITS]),
        .axi_request_o({
          m_axi_arvalid[port], m_axi_rready[port], m_axi_arid[2*port+:2],
          m_axi_araddr[32*port+:32], m_axi_arlen[8*port+:8], m_axi_arsize[3*port+:3]
        }),
        .axi_response_i({
          m_axi_arready[port], m_axi_rvalid[port], m_axi_rlast[port],
          m_axi_rid[2*port+:2], m_axi_rresp[2*port+:2]
        }),
        .axi_rdata_i(m_axi_rdata[BUS_BITS*port+:BUS_BITS])
    );
  end

  // ---------------------------------------------------------------------------------------------
  // Instructions

  logic [2:0] push, full;
  logic [127:0] fetched, load_instruction, compute_instruction, store_instruction;
  logic [vta_pkg::IndexBits-1:0] fetched_index;
  vta_pkg::progress_t load_progress, compute_progress, store_progress;

  vta_fetch #(
      .LogUopDepth(LogUopDepth),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .LogAccDepth(LogAccDepth),
      .BusBytes(BusBytes)
  ) i_fetch (
      .clk_i,
      .rst_ni(core_rst_n),
      .enable_i(fetch_enable),
      .count_i(instruction_count),
      .address_i(instruction_address),
      .stop_i(flush || faulted),
      .finished_o(fetch_finished),
      .report_o(fetch_report),
      .burst_o(bursts[0+:BurstBits]),
      .accept_i(accept[0]),
      .beat_i(beats[0+:BeatBits]),
      .data_i(beat_data[0+:BUS_BITS]),
      .push_o(push),
      .full_i(full),
      .instruction_o(fetched),
      .index_o(fetched_index)
  );

  vta_dispatch i_dispatch (
      .clk_i,
      .rst_ni(core_rst_n),
      .push_i(push),
      .full_o(full),
      .instruction_i(fetched),
      .index_i(fetched_index),
      .enable_i(enable),
      .start_o(start),
      .stop_o(stop),
      .retire_o(retire),
      .finish_o(finish),
      .flush_i(flush),
      .faulted_i(faulted),
      .fault_index_i(fault_index),
      .load_instruction_o(load_instruction),
      .load_progress_i(load_progress),
      .load_report_o(load_report),
      .load_activity_o(load_activity),
      .compute_instruction_o(compute_instruction),
      .compute_progress_i(compute_progress),
      .compute_report_o(compute_report),
      .compute_activity_o(compute_activity),
      .store_instruction_o(store_instruction),
      .store_progress_i(store_progress),
      .store_report_o(store_report),
      .store_activity_o(store_activity)
  );

  assign trace_dispatch_o = push;
  assign trace_instruction_o = fetched;
  assign trace_start_o = start;
  assign trace_retire_o = retire;
  assign trace_index_o = {
    32'(store_report.index), 32'(compute_report.index), 32'(load_report.index)
  };

  // ---------------------------------------------------------------------------------------------
  // The three modules

  logic operands_read, out_read;
  logic [Banks*LogInpDepth-1:0] inp_indices;
  logic [LogWgtDepth-1:0] wgt_index;
  logic [Banks*8*Lanes-1:0] inputs;
  logic [8*Block*Block-1:0] weights;
  logic [LogAccDepth-1:0] out_index;
  logic [vta_pkg::CopyBits*Lanes-1:0] out_data;
  vta_pkg::param_write_t param;

  vta_load #(
      .Batch(Batch),
      .Block(Block),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .Banks(Banks),
      .Ports(LoadPorts),
      .BusBytes(BusBytes)
  ) i_load (
      .clk_i,
      .rst_ni(core_rst_n),
      .start_i(start[Load]),
      .instruction_i(load_instruction),
      .inp_base_i(inp_base),
      .wgt_base_i(wgt_base),
      .stop_i(stop[Load]),
      .progress_o(load_progress),
      .inp_loaded_o(inp_loaded),
      .wgt_loaded_o(wgt_loaded),
      .diag_loaded_o(diag_loaded),
      .bursts_o(bursts[2*BurstBits+:LoadPorts*BurstBits]),
      .accept_i(accept[2+:LoadPorts]),
      .beats_i(beats[2*BeatBits+:LoadPorts*BeatBits]),
      .data_i(beat_data[BUS_BITS*(2/PortReaders)+:LoadPorts*BUS_BITS]),
      .read_i(operands_read),
      .inp_indices_i(inp_indices),
      .wgt_index_i(wgt_index),
      .inputs_o(inputs),
      .weights_o(weights)
  );

  vta_compute #(
      .Batch(Batch),
      .Block(Block),
      .LogUopDepth(LogUopDepth),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .LogAccDepth(LogAccDepth),
      .Banks(Banks),
      .BusBytes(BusBytes),
      .GemmDsps(DSP_SLICES - 3 * vta_pkg::MulLanes - vta_pkg::RequantiserLaneDsps * StoreLanes)
  ) i_compute (
      .clk_i,
      .rst_ni(core_rst_n),
      .start_i(start[Compute]),
      .instruction_i(compute_instruction),
      .uop_base_i(uop_base),
      .acc_base_i(acc_base),
      .stop_i(stop[Compute]),
      .progress_o(compute_progress),
      .uop_loaded_o(uop_loaded),
      .acc_loaded_o(acc_loaded),
      .param_loaded_o(param_loaded),
      .gemm_uops_o(gemm_uops),
      .alu_uops_o(alu_uops),
      .burst_o(bursts[BurstBits+:BurstBits]),
      .accept_i(accept[1]),
      .beat_i(beats[BeatBits+:BeatBits]),
      .data_i(beat_data[BUS_BITS*(1/PortReaders)+:BUS_BITS]),
      .operands_read_o(operands_read),
      .inp_indices_o(inp_indices),
      .wgt_index_o(wgt_index),
      .inputs_i(inputs),
      .weights_i(weights),
      .out_read_i(out_read),
      .out_index_i(out_index),
      .out_data_o(out_data),
      .param_o(param)
  );

  vta_store #(
      .Lanes(Lanes),
      .Block(Block),
      .LogAccDepth(LogAccDepth),
      .BusBytes(BusBytes)
  ) i_store (
      .clk_i,
      .rst_ni(core_rst_n),
      .start_i(start[Store]),
      .instruction_i(store_instruction),
      .base_i(out_base),
      .stop_i(stop[Store]),
      .progress_o(store_progress),
      .stored_o(stored),
      .out_read_o(out_read),
      .out_index_o(out_index),
      .out_data_i(out_data),
      .param_i(param),
      .axi_request_o({
        m_axi_awvalid, m_axi_wvalid, m_axi_wlast, m_axi_bready,
        m_axi_awaddr, m_axi_awlen, m_axi_awsize
      }),
      .axi_response_i({m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_bresp}),
      .axi_wdata_o(m_axi_wdata),
      .axi_wstrb_o(m_axi_wstrb)
  );

endmodule
