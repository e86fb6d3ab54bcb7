`include "vta_fields.svh"

// The load module, with the input and weight buffers that it fills and compute reads.
//
// Each accumulator bank reads its own copy of the input buffer, so that inputs never conflict.
// Weights arrive over Ports ports, each of which brings one slice of every element to a memory of
// its own. Inputs use the first port, and so do diagonals, which then go to every slice.
module vta_load #(
    parameter int Batch = 1,
    parameter int Block = 16,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int Banks = 1,
    parameter int Ports = 1,
    parameter int BusBytes = 8,
    localparam int InpBytes = Batch * Block,
    localparam int WgtBytes = Block * Block
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                       start_i,
    input  logic               [127:0] instruction_i,
    input  logic               [ 31:0] inp_base_i,
    input  logic               [ 31:0] wgt_base_i,
    input  logic                       stop_i,
    output vta_pkg::progress_t         progress_o,
    output logic                       inp_loaded_o,   // an element has come from DRAM
    output logic                       wgt_loaded_o,
    output logic                       diag_loaded_o,

    output logic [Ports*vta_pkg::BurstBits-1:0] bursts_o,
    input  logic [                   Ports-1:0] accept_i,
    input  logic [ Ports*vta_pkg::BeatBits-1:0] beats_i,
    input  logic [        Ports*8*BusBytes-1:0] data_i,

    input  logic                         read_i,
    input  logic [Banks*LogInpDepth-1:0] inp_indices_i,
    input  logic [      LogWgtDepth-1:0] wgt_index_i,
    output logic [ Banks*8*InpBytes-1:0] inputs_o,
    output logic [       8*WgtBytes-1:0] weights_o
);

  localparam int SliceBits = 8 * WgtBytes / Ports;
  localparam int SliceRows = Block / Ports;

  vta_pkg::transfer_t plain_transfer, transfer;
  logic is_inp, is_wgt, is_diag;
  logic [7:0] fill;

  vta_transfer_fields i_fields (
      .instruction_i,
      .transfer_o(plain_transfer)
  );

  // A filled LOAD has its fill where a plain one has the padding above and below.
  always_comb begin
    transfer = plain_transfer;
    fill = '0;
    if (`VTA_FIXED_FIELD(instruction_i, Opcode) == vta_isa_pkg::OpFilledLoad) begin
      transfer.y_pad_0 = 4'(`VTA_FIXED_FIELD_OF(instruction_i, FilledLoadYPad0));
      transfer.y_pad_1 = 4'(`VTA_FIXED_FIELD_OF(instruction_i, FilledLoadYPad1));
      fill = `VTA_FIXED_FIELD_OF(instruction_i, FilledLoadFill);
    end
  end

  assign is_inp  = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemInp;
  assign is_wgt  = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemWgt;
  assign is_diag = `VTA_FIXED_FIELD(instruction_i, Memory) == vta_isa_pkg::MemDiag;

  vta_pkg::reader_t inp_state, diag_state;
  vta_pkg::burst_t inp_burst, diag_burst;
  logic [8*InpBytes-1:0] inp_element, inp_data;
  logic [8*Block-1:0] diagonal;
  logic [Ports-1:0] read_start, read_stop, write, loaded;
  logic [Ports*16-1:0] indices;

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    vta_pkg::progress_t progress;
    vta_pkg::reader_t state;
    vta_pkg::burst_t burst;
    logic [SliceBits-1:0] slice, wgt_data;

    vta_frame i_frame (
        .clk_i,
        .rst_ni,
        .start_i(start_i && (is_wgt || port == 0)),
        .transfer_i(transfer),
        .depth_i(17'(is_inp ? 2 ** LogInpDepth : 2 ** LogWgtDepth)),
        .stop_i,
        .progress_o(progress),
        .read_start_o(read_start[port]),
        .read_stop_o(read_stop[port]),
        .reader_i(port == 0 ? state | inp_state | diag_state : state),
        .write_o(write[port]),
        .index_o(indices[16*port+:16]),
        .loaded_o(loaded[port])
    );

    vta_reader #(
        .ElementBytes(WgtBytes),
        .BusBytes(BusBytes),
        .Parts(Ports),
        .Part(port)
    ) i_wgt_reader (
        .clk_i,
        .rst_ni,
        .start_i(read_start[port] && is_wgt),
        .base_i(wgt_base_i),
        .first_i(transfer.dram_base),
        .rows_i(transfer.y_size),
        .columns_i(transfer.x_size),
        .stride_i(transfer.x_stride),
        .stop_i(read_stop[port]),
        .burst_o(burst),
        .accept_i(accept_i[port]),
        .beat_i(beats_i[vta_pkg::BeatBits*port+:vta_pkg::BeatBits]),
        .data_i(data_i[8*BusBytes*port+:8*BusBytes]),
        .clear_i(start_i),
        .element_o(slice),
        .state_o(state)
    );

    // Around a diagonal lies the reader's slice, which is zero then.
    always_comb begin
      wgt_data = slice;
      if (is_diag) begin
        for (int row = 0; row < SliceRows; row++) begin
          wgt_data[8*((Block+1)*row+SliceRows*port)+:8] = diagonal[8*(SliceRows*port+row)+:8];
        end
      end
    end

    vta_ram #(
        .Width(SliceBits),
        .LogDepth(LogWgtDepth)
    ) i_wgt_buffer (
        .clk_i,
        .write_i(is_diag ? write[0] : write[port] && is_wgt),
        .write_index_i(is_diag ? indices[0+:LogWgtDepth] : indices[16*port+:LogWgtDepth]),
        .write_data_i(wgt_data),
        .read_i,
        .read_index_i(wgt_index_i),
        .read_data_o(weights_o[SliceBits*port+:SliceBits])
    );

    assign bursts_o[vta_pkg::BurstBits*port+:vta_pkg::BurstBits] =
        port == 0 ? burst | inp_burst | diag_burst : burst;
  end

  vta_reader #(
      .ElementBytes(InpBytes),
      .BusBytes(BusBytes)
  ) i_inp_reader (
      .clk_i,
      .rst_ni,
      .start_i(read_start[0] && is_inp),
      .base_i(inp_base_i),
      .first_i(transfer.dram_base),
      .rows_i(transfer.y_size),
      .columns_i(transfer.x_size),
      .stride_i(transfer.x_stride),
      .stop_i(read_stop[0]),
      .burst_o(inp_burst),
      .accept_i(accept_i[0]),
      .beat_i(beats_i[0+:vta_pkg::BeatBits]),
      .data_i(data_i[0+:8*BusBytes]),
      .clear_i(1'b0),
      .element_o(inp_element),
      .state_o(inp_state)
  );

  vta_reader #(
      .ElementBytes(Block),
      .BusBytes(BusBytes)
  ) i_diag_reader (
      .clk_i,
      .rst_ni,
      .start_i(read_start[0] && is_diag),
      .base_i(wgt_base_i),
      .first_i(transfer.dram_base),
      .rows_i(transfer.y_size),
      .columns_i(transfer.x_size),
      .stride_i(transfer.x_stride),
      .stop_i(read_stop[0]),
      .burst_o(diag_burst),
      .accept_i(accept_i[0]),
      .beat_i(beats_i[0+:vta_pkg::BeatBits]),
      .data_i(data_i[0+:8*BusBytes]),
      .clear_i(start_i),
      .element_o(diagonal),
      .state_o(diag_state)
  );

  assign inp_data = inp_state.valid ? inp_element : {InpBytes{fill}};

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_inp
    vta_ram #(
        .Width(8 * InpBytes),
        .LogDepth(LogInpDepth)
    ) i_inp_buffer (
        .clk_i,
        .write_i(write[0] && is_inp),
        .write_index_i(indices[0+:LogInpDepth]),
        .write_data_i(inp_data),
        .read_i,
        .read_index_i(inp_indices_i[LogInpDepth*bank+:LogInpDepth]),
        .read_data_o(inputs_o[8*InpBytes*bank+:8*InpBytes])
    );
  end

  assign progress_o = gen_port[0].progress | gen_port[Ports-1].progress;

  // Every port brings its slice of every element, so one of them does the counting.
  assign inp_loaded_o = loaded[0] && is_inp;
  assign wgt_loaded_o = loaded[0] && is_wgt;
  assign diag_loaded_o = loaded[0] && is_diag;

  logic unused_bits;
  assign unused_bits = ^{loaded, indices};

endmodule
