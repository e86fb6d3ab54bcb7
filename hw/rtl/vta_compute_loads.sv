`include "vta_fields.svh"

// The LOADs that the compute module runs itself: micro-ops, accumulators, and accumulators that
// are sign-extended from 8 bits. They take turns on one read port.
module vta_compute_loads #(
    parameter int Lanes = 16,
    parameter int LogUopDepth = 13,
    parameter int LogAccDepth = 11,
    parameter int BusBytes = 8
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                       start_i,
    input  logic               [127:0] instruction_i,
    input  logic               [ 31:0] uop_base_i,
    input  logic               [ 31:0] acc_base_i,
    input  logic                       stop_i,
    output vta_pkg::progress_t         progress_o,
    output logic                       uop_loaded_o,   // an element has come from DRAM
    output logic                       acc_loaded_o,

    output vta_pkg::burst_t                  burst_o,
    input  logic                             accept_i,
    input  vta_pkg::beat_t                   beat_i,
    input  logic            [8*BusBytes-1:0] data_i,

    output logic                   uop_write_o,
    output logic [LogUopDepth-1:0] uop_index_o,
    output logic [           31:0] uop_o,

    output logic                   acc_write_o,
    output logic [LogAccDepth-1:0] acc_index_o,
    output logic [   32*Lanes-1:0] acc_o
);

  vta_pkg::transfer_t transfer;
  logic [2:0] memory;

  vta_transfer_fields i_fields (
      .instruction_i,
      .transfer_o(transfer)
  );

  assign memory = `VTA_FIXED_FIELD(instruction_i, Memory);

  vta_pkg::progress_t uop_progress, wide_progress, narrow_progress;
  vta_pkg::burst_t uop_burst, wide_burst, narrow_burst;
  logic wide_write, narrow_write, wide_loaded, narrow_loaded;
  logic [LogAccDepth-1:0] wide_index, narrow_index;
  logic [32*Lanes-1:0] wide;
  logic [8*Lanes-1:0] narrow;

  vta_loader #(
      .ElementBytes(4),
      .LogDepth(LogUopDepth),
      .BusBytes(BusBytes)
  ) i_uop_loader (
      .clk_i,
      .rst_ni,
      .start_i(start_i && memory == vta_isa_pkg::MemUop),
      .transfer_i(transfer),
      .base_i(uop_base_i),
      .stop_i,
      .progress_o(uop_progress),
      .burst_o(uop_burst),
      .accept_i,
      .beat_i,
      .data_i,
      .write_o(uop_write_o),
      .index_o(uop_index_o),
      .element_o(uop_o),
      .loaded_o(uop_loaded_o)
  );

  vta_loader #(
      .ElementBytes(4 * Lanes),
      .LogDepth(LogAccDepth),
      .BusBytes(BusBytes)
  ) i_wide_loader (
      .clk_i,
      .rst_ni,
      .start_i(start_i && memory == vta_isa_pkg::MemAcc),
      .transfer_i(transfer),
      .base_i(acc_base_i),
      .stop_i,
      .progress_o(wide_progress),
      .burst_o(wide_burst),
      .accept_i,
      .beat_i,
      .data_i,
      .write_o(wide_write),
      .index_o(wide_index),
      .element_o(wide),
      .loaded_o(wide_loaded)
  );

  vta_loader #(
      .ElementBytes(Lanes),
      .LogDepth(LogAccDepth),
      .BusBytes(BusBytes)
  ) i_narrow_loader (
      .clk_i,
      .rst_ni,
      .start_i(start_i && memory == vta_isa_pkg::MemAcc8),
      .transfer_i(transfer),
      .base_i(acc_base_i),
      .stop_i,
      .progress_o(narrow_progress),
      .burst_o(narrow_burst),
      .accept_i,
      .beat_i,
      .data_i,
      .write_o(narrow_write),
      .index_o(narrow_index),
      .element_o(narrow),
      .loaded_o(narrow_loaded)
  );

  assign progress_o = uop_progress | wide_progress | narrow_progress;
  assign burst_o = uop_burst | wide_burst | narrow_burst;

  assign acc_loaded_o = wide_loaded || narrow_loaded;
  assign acc_write_o = wide_write || narrow_write;
  assign acc_index_o = narrow_write ? narrow_index : wide_index;

  always_comb begin
    acc_o = wide;
    if (narrow_write) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        acc_o[32*lane+:32] = {{24{narrow[8*lane+7]}}, narrow[8*lane+:8]};
      end
    end
  end

endmodule
