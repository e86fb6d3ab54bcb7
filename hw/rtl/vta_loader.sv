// Carries out a LOAD into one buffer, or into one slice of its elements: first the padding, then
// the data. The two never compete for the buffer's write port, so read data is never held up.
module vta_loader #(
    parameter int ElementBytes = 16,
    parameter int LogDepth = 11,
    parameter int BusBytes = 8,
    parameter int Parts = 1,
    parameter int Part = 0
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                      start_i,
    input  vta_pkg::transfer_t        transfer_i,
    input  logic               [31:0] base_i,
    input  logic                      stop_i,
    output vta_pkg::progress_t        progress_o,

    output vta_pkg::burst_t                  burst_o,
    input  logic                             accept_i,
    input  vta_pkg::beat_t                   beat_i,
    input  logic            [8*BusBytes-1:0] data_i,

    output logic                            write_o,
    output logic [            LogDepth-1:0] index_o,
    output logic [8*ElementBytes/Parts-1:0] element_o,
    output logic                            loaded_o    // the element came from DRAM
);

  // The first index past the buffer stops the load, and no single step can wrap this many bits.
  localparam int IndexBits = (LogDepth > 16 ? LogDepth : 16) + 2;

  logic padded, frame_valid, frame_data, frame_first_data, frame_last;
  logic element_valid, bus_error, reader_busy, outstanding, overflow;
  logic [IndexBits-1:0] frame_index, data_index_q, index;
  logic [15:0] columns_left_q;
  logic in_range, checks, sram_fault, sram_fault_q, dram_fault, dram_fault_q, faulted;

  // Padding to the sides of no rows is no padding.
  assign padded = transfer_i.x_size != '0 && ({transfer_i.y_pad_0, transfer_i.y_pad_1} != '0
      || (transfer_i.y_size != '0 && {transfer_i.x_pad_0, transfer_i.x_pad_1} != '0));

  vta_padding #(
      .IndexBits(IndexBits)
  ) i_padding (
      .clk_i,
      .rst_ni,
      .start_i(start_i && padded),
      .transfer_i,
      .stop_i(stop_i || faulted),
      .valid_o(frame_valid),
      .index_o(frame_index),
      .data_o(frame_data),
      .first_data_o(frame_first_data),
      .last_o(frame_last)
  );

  vta_reader #(
      .ElementBytes(ElementBytes),
      .BusBytes(BusBytes),
      .Parts(Parts),
      .Part(Part)
  ) i_reader (
      .clk_i,
      .rst_ni,
      .start_i(frame_valid ? frame_last : start_i && !padded),
      .base_i,
      .first_i(transfer_i.dram_base),
      .rows_i(transfer_i.y_size),
      .columns_i(transfer_i.x_size),
      .stride_i(transfer_i.x_stride),
      .stop_i(stop_i || faulted),
      .burst_o,
      .accept_i,
      .beat_i,
      .data_i,
      .clear_i(start_i),
      .valid_o(element_valid),
      .element_o,
      .error_o(bus_error),
      .busy_o(reader_busy),
      .outstanding_o(outstanding),
      .overflow_o(overflow)
  );

  assign index = frame_valid ? frame_index : data_index_q;
  assign in_range = index[IndexBits-1:LogDepth] == '0;
  assign faulted = sram_fault_q || dram_fault_q;

  assign loaded_o = element_valid && in_range && !bus_error && !faulted;
  assign write_o = loaded_o || (frame_valid && !frame_data && in_range);
  assign index_o = index[LogDepth-1:0];

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      data_index_q   <= IndexBits'(transfer_i.sram_base);
      columns_left_q <= transfer_i.x_size;
    end else if (frame_valid) begin
      if (frame_first_data) data_index_q <= frame_index;
    end else if (element_valid && columns_left_q == 16'd1) begin
      data_index_q <= data_index_q + IndexBits'(transfer_i.x_pad_1) + IndexBits'(transfer_i.x_pad_0)
          + 1'b1;
      columns_left_q <= transfer_i.x_size;
    end else if (element_valid) begin
      data_index_q   <= data_index_q + 1'b1;
      columns_left_q <= columns_left_q - 1'b1;
    end
  end

  // The first element that fails names the cause, whatever is still in flight behind it.
  assign checks = (frame_valid || element_valid) && !faulted;
  assign sram_fault = sram_fault_q || (checks && !in_range);
  assign dram_fault = dram_fault_q || (checks && bus_error);

  always_ff @(posedge clk_i) begin
    sram_fault_q <= rst_ni && sram_fault;
    dram_fault_q <= rst_ni && dram_fault;
  end

  // The instruction may retire in the cycle that writes its last element.
  assign progress_o.busy = frame_valid || reader_busy;
  assign progress_o.memory_wait = (burst_o.valid || outstanding) && !beat_i.valid;
  assign progress_o.sram_fault = sram_fault;
  assign progress_o.dram_fault = dram_fault || overflow;

`ifndef SYNTHESIS
  padding_precedes_data :
  assert property (@(posedge clk_i) disable iff (!rst_ni) frame_valid |-> !reader_busy);
`endif

endmodule
