`include "vta_fields.svh"

// The LOADs that the compute module runs itself: micro-ops, accumulators, accumulators that are
// sign-extended from 8 bits, and the requantiser's parameters. They take turns on one read port.
module vta_compute_loads #(
    parameter int Lanes = 16,
    parameter int Block = 16,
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
    output logic                       param_loaded_o,

    output vta_pkg::burst_t                  burst_o,
    input  logic                             accept_i,
    input  vta_pkg::beat_t                   beat_i,
    input  logic            [8*BusBytes-1:0] data_i,

    output logic                   uop_write_o,
    output logic [LogUopDepth-1:0] uop_index_o,
    output logic [           31:0] uop_o,

    output logic                   acc_write_o,
    output logic [LogAccDepth-1:0] acc_index_o,
    output logic [   32*Lanes-1:0] acc_o,

    output vta_pkg::param_write_t param_o
);

  // Each kind of load has its own reader, for its size of element.
  localparam int Uop = 0, Wide = 1, Narrow = 2, Param = 3, Kinds = 4;
  localparam int ParamDepth =
      vta_isa_pkg::ChannelBlocks * Block + vta_isa_pkg::TableRecords + vta_isa_pkg::SettingsRecords;

  vta_pkg::transfer_t transfer;
  logic [Kinds-1:0] is_kind, is_kind_q;
  logic read_start, read_stop, write, loaded;
  logic [15:0] index;
  logic [8*Lanes-1:0] narrow;
  vta_pkg::reader_t narrow_state;

  vta_transfer_fields i_fields (
      .instruction_i,
      .transfer_o(transfer)
  );

  assign is_kind[Uop] = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemUop;
  assign is_kind[Wide] = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemAcc;
  assign is_kind[Narrow] = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemAcc8;
  assign is_kind[Param] = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemParam;

  // The writes go far, so they do not wait for the instruction to be decoded.
  always_ff @(posedge clk_i) begin
    if (start_i) is_kind_q <= is_kind;
  end

  for (genvar kind = 0; kind < Kinds; kind++) begin : gen_kind
    localparam int ElementBytes =
        kind == Uop ? 4 : kind == Param ? 8 : kind == Wide ? 4 * Lanes : Lanes;

    vta_pkg::burst_t burst;
    vta_pkg::reader_t state;
    logic [8*ElementBytes-1:0] element;

    vta_reader #(
        .ElementBytes(ElementBytes),
        .BusBytes(BusBytes)
    ) i_reader (
        .clk_i,
        .rst_ni,
        .start_i(read_start && is_kind[kind]),
        .base_i(kind == Uop ? uop_base_i : acc_base_i),
        .first_i(transfer.dram_base),
        .rows_i(transfer.y_size),
        .columns_i(transfer.x_size),
        .stride_i(transfer.x_stride),
        .stop_i(read_stop),
        .burst_o(burst),
        .accept_i,
        .beat_i,
        .data_i,
        .clear_i(start_i),
        .element_o(element),
        .state_o(state)
    );
  end

  vta_frame i_frame (
      .clk_i,
      .rst_ni,
      .start_i,
      .transfer_i(transfer),
      .depth_i(17'(is_kind[Uop] ? 2 ** LogUopDepth : is_kind[Param] ? ParamDepth : 2 ** LogAccDepth)),
      .stop_i,
      .progress_o,
      .read_start_o(read_start),
      .read_stop_o(read_stop),
      .reader_i(gen_kind[Uop].state | gen_kind[Wide].state | narrow_state | gen_kind[Param].state),
      .write_o(write),
      .index_o(index),
      .loaded_o(loaded)
  );

  assign burst_o =
      gen_kind[Uop].burst | gen_kind[Wide].burst | gen_kind[Narrow].burst | gen_kind[Param].burst;

  assign uop_o = gen_kind[Uop].element;
  assign uop_loaded_o = loaded && is_kind_q[Uop];
  assign uop_write_o = write && is_kind_q[Uop];
  assign uop_index_o = index[LogUopDepth-1:0];

  assign param_loaded_o = loaded && is_kind_q[Param];
  assign param_o.valid = write && is_kind_q[Param];
  assign param_o.index = index;
  assign param_o.record = gen_kind[Param].element;

  assign acc_loaded_o = loaded && (is_kind_q[Wide] || is_kind_q[Narrow]);
  assign acc_write_o = write && (is_kind_q[Wide] || is_kind_q[Narrow]);
  assign acc_index_o = index[LogAccDepth-1:0];

  assign narrow_state = gen_kind[Narrow].state;
  assign narrow = gen_kind[Narrow].element;

  // Padding takes the wide reader's element, which is zero then.
  always_comb begin
    acc_o = gen_kind[Wide].element;
    if (narrow_state.valid) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        acc_o[32*lane+:32] = {{24{narrow[8*lane+7]}}, narrow[8*lane+:8]};
      end
    end
  end

endmodule
