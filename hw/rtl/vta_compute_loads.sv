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
  vta_pkg::reader_t uop_state, wide_state, narrow_state;
  vta_pkg::burst_t uop_burst, wide_burst, narrow_burst;
  logic is_uop, is_wide, is_narrow, read_start, read_stop, write, loaded, unused_index;
  logic [15:0] index;
  logic [32*Lanes-1:0] wide;
  logic [8*Lanes-1:0] narrow;

  vta_transfer_fields i_fields (
      .instruction_i,
      .transfer_o(transfer)
  );

  assign is_uop = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemUop;
  assign is_wide = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemAcc;
  assign is_narrow = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemAcc8;

  vta_frame i_frame (
      .clk_i,
      .rst_ni,
      .start_i,
      .transfer_i(transfer),
      .log_depth_i(is_uop ? 5'(LogUopDepth) : 5'(LogAccDepth)),
      .stop_i,
      .progress_o,
      .read_start_o(read_start),
      .read_stop_o(read_stop),
      .reader_i(uop_state | wide_state | narrow_state),
      .write_o(write),
      .index_o(index),
      .loaded_o(loaded)
  );

  vta_reader #(
      .ElementBytes(4),
      .BusBytes(BusBytes)
  ) i_uop_reader (
      .clk_i,
      .rst_ni,
      .start_i(read_start && is_uop),
      .base_i(uop_base_i),
      .first_i(transfer.dram_base),
      .rows_i(transfer.y_size),
      .columns_i(transfer.x_size),
      .stride_i(transfer.x_stride),
      .stop_i(read_stop),
      .burst_o(uop_burst),
      .accept_i,
      .beat_i,
      .data_i,
      .clear_i(start_i),
      .element_o(uop_o),
      .state_o(uop_state)
  );

  vta_reader #(
      .ElementBytes(4 * Lanes),
      .BusBytes(BusBytes)
  ) i_wide_reader (
      .clk_i,
      .rst_ni,
      .start_i(read_start && is_wide),
      .base_i(acc_base_i),
      .first_i(transfer.dram_base),
      .rows_i(transfer.y_size),
      .columns_i(transfer.x_size),
      .stride_i(transfer.x_stride),
      .stop_i(read_stop),
      .burst_o(wide_burst),
      .accept_i,
      .beat_i,
      .data_i,
      .clear_i(start_i),
      .element_o(wide),
      .state_o(wide_state)
  );

  vta_reader #(
      .ElementBytes(Lanes),
      .BusBytes(BusBytes)
  ) i_narrow_reader (
      .clk_i,
      .rst_ni,
      .start_i(read_start && is_narrow),
      .base_i(acc_base_i),
      .first_i(transfer.dram_base),
      .rows_i(transfer.y_size),
      .columns_i(transfer.x_size),
      .stride_i(transfer.x_stride),
      .stop_i(read_stop),
      .burst_o(narrow_burst),
      .accept_i,
      .beat_i,
      .data_i,
      .clear_i(start_i),
      .element_o(narrow),
      .state_o(narrow_state)
  );

  assign burst_o = uop_burst | wide_burst | narrow_burst;

  assign uop_loaded_o = loaded && is_uop;
  assign uop_write_o = write && is_uop;
  assign uop_index_o = index[LogUopDepth-1:0];

  assign acc_loaded_o = loaded && !is_uop;
  assign acc_write_o = write && !is_uop;
  assign acc_index_o = index[LogAccDepth-1:0];
  assign unused_index = ^index;

  always_comb begin
    acc_o = wide;
    if (write && is_narrow) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        acc_o[32*lane+:32] = {{24{narrow[8*lane+7]}}, narrow[8*lane+:8]};
      end
    end
  end

endmodule
