`include "vta_fields.svh"

// The compute module: GEMM, ALU, and the loads of micro-ops, accumulators and parameters.
//
//   vta_plan -> vta_loops -> vta_scheduler -> vta_datapath
module vta_compute #(
    parameter int Batch = 1,
    parameter int Block = 16,
    parameter int LogUopDepth = 13,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int LogAccDepth = 11,
    parameter int Banks = 1,
    parameter int BusBytes = 8,
    parameter int GemmDsps = 208,
    localparam int Lanes = Batch * Block,
    localparam int OutBits = vta_pkg::CopyBits * Lanes
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                       start_i,
    input  logic               [127:0] instruction_i,
    input  logic               [ 31:0] uop_base_i,
    input  logic               [ 31:0] acc_base_i,
    input  logic                       stop_i,
    output vta_pkg::progress_t         progress_o,

    // For the counters: elements that have come from DRAM, and micro-ops issued this cycle.
    output logic       uop_loaded_o,
    output logic       acc_loaded_o,
    output logic       param_loaded_o,
    output logic [1:0] gemm_uops_o,
    output logic [1:0] alu_uops_o,

    output vta_pkg::burst_t                  burst_o,
    input  logic                             accept_i,
    input  vta_pkg::beat_t                   beat_i,
    input  logic            [8*BusBytes-1:0] data_i,

    // The load module's buffers.
    output logic                         operands_read_o,
    output logic [Banks*LogInpDepth-1:0] inp_indices_o,
    output logic [      LogWgtDepth-1:0] wgt_index_o,
    input  logic [    Banks*8*Lanes-1:0] inputs_i,
    input  logic [    8*Block*Block-1:0] weights_i,

    // For the store module.
    input  logic                                    out_read_i,
    input  logic                  [LogAccDepth-1:0] out_index_i,
    output logic                  [    OutBits-1:0] out_data_o,
    output vta_pkg::param_write_t                   param_o
);

  localparam int LogRows = LogAccDepth - $clog2(Banks);
  localparam int MulLanes = Lanes < vta_pkg::MulLanes ? Lanes : vta_pkg::MulLanes;

  logic [2:0] opcode;
  logic starts_loops;

  assign opcode = `VTA_FIXED_FIELD(instruction_i, Opcode);
  assign starts_loops = start_i && (opcode == vta_isa_pkg::OpGemm
      || opcode == vta_isa_pkg::OpGemmWith || opcode == vta_isa_pkg::OpAlu);

  vta_pkg::progress_t loads_progress;
  logic uop_write, uop_read, acc_write;
  logic [LogUopDepth-1:0] uop_write_index, uop_read_index;
  logic [31:0] loaded_uop, uop;
  logic [LogAccDepth-1:0] acc_index;
  logic [32*Lanes-1:0] loaded_acc;

  vta_compute_loads #(
      .Lanes(Lanes),
      .Block(Block),
      .LogUopDepth(LogUopDepth),
      .LogAccDepth(LogAccDepth),
      .BusBytes(BusBytes)
  ) i_loads (
      .clk_i,
      .rst_ni,
      .start_i(start_i && opcode == vta_isa_pkg::OpLoad),
      .instruction_i,
      .uop_base_i,
      .acc_base_i,
      .stop_i,
      .progress_o(loads_progress),
      .uop_loaded_o,
      .acc_loaded_o,
      .param_loaded_o,
      .burst_o,
      .accept_i,
      .beat_i,
      .data_i,
      .uop_write_o(uop_write),
      .uop_index_o(uop_write_index),
      .uop_o(loaded_uop),
      .acc_write_o(acc_write),
      .acc_index_o(acc_index),
      .acc_o(loaded_acc),
      .param_o
  );

  vta_ram #(
      .Width(32),
      .LogDepth(LogUopDepth)
  ) i_uop_buffer (
      .clk_i,
      .write_i(uop_write),
      .write_index_i(uop_write_index),
      .write_data_i(loaded_uop),
      .read_i(uop_read),
      .read_index_i(uop_read_index),
      .read_data_o(uop)
  );

  vta_pkg::loops_t loops;
  vta_pkg::plan_t plan;
  vta_pkg::step_t step;
  logic [15:0] immediate;
  logic [Banks-1:0] valid;
  logic [Banks*LogRows-1:0] rows;
  logic hold, out_of_range, fetches_source, starts_mul, loops_busy, datapath_busy;

  vta_plan #(
      .LogUopDepth(LogUopDepth),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .LogAccDepth(LogAccDepth),
      .Banks(Banks)
  ) i_plan (
      .clk_i,
      .rst_ni,
      .start_i(starts_loops),
      .instruction_i,
      .loops_o(loops),
      .immediate_o(immediate),
      .plan_o(plan)
  );

  vta_loops #(
      .LogUopDepth(LogUopDepth),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .LogAccDepth(LogAccDepth)
  ) i_loops (
      .clk_i,
      .rst_ni,
      .start_i(starts_loops),
      .loops_i(loops),
      .plan_i(plan),
      .stop_i(stop_i || out_of_range),
      .busy_o(loops_busy),
      .uop_read_o(uop_read),
      .uop_index_o(uop_read_index),
      .uop_i(uop),
      .step_o(step),
      .hold_i(hold)
  );

  vta_scheduler #(
      .Banks(Banks),
      .LogAccDepth(LogAccDepth),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .MulCycles(Lanes / MulLanes + 3)
  ) i_scheduler (
      .clk_i,
      .rst_ni,
      .plan_i(plan),
      .step_i(step),
      .hold_o(hold),
      .fault_o(out_of_range),
      .valid_o(valid),
      .rows_o(rows),
      .fetches_source_o(fetches_source),
      .starts_mul_o(starts_mul),
      .inp_indices_o,
      .wgt_index_o
  );

  vta_datapath #(
      .Batch(Batch),
      .Block(Block),
      .Banks(Banks),
      .LogAccDepth(LogAccDepth),
      .MulLanes(MulLanes),
      .GemmDsps(GemmDsps)
  ) i_datapath (
      .clk_i,
      .rst_ni,
      .start_i(starts_loops),
      .immediate_i(immediate),
      .plan_i(plan),
      .busy_o(datapath_busy),
      .valid_i(valid),
      .rows_i(rows),
      .fetches_source_i(fetches_source),
      .starts_mul_i(starts_mul),
      .inputs_i,
      .weights_i,
      .fill_i(acc_write),
      .fill_index_i(acc_index),
      .fill_data_i(loaded_acc),
      .out_read_i,
      .out_index_i,
      .out_data_o
  );

  assign operands_read_o = valid != '0 && plan.uses_gemm;

  assign progress_o.busy = loads_progress.busy || loops_busy || datapath_busy;
  assign progress_o.memory_wait = loads_progress.memory_wait;
  assign progress_o.sram_fault = loads_progress.sram_fault || out_of_range;
  assign progress_o.dram_fault = loads_progress.dram_fault;

  logic [1:0] uops;

  assign uops = fetches_source || starts_mul ? '0 : 2'(valid[0]) + 2'(Banks > 1 && valid[Banks-1]);
  assign gemm_uops_o = plan.uses_gemm ? uops : '0;
  assign alu_uops_o = opcode == vta_isa_pkg::OpAlu ? uops : '0;

endmodule
