// The buffer side of a LOAD: writes the padding, then starts the reader and places its elements.
// The two never compete for the buffer's write port, so read data is never held up.
module vta_frame (
    input logic clk_i,
    input logic rst_ni,

    input  logic                      start_i,
    input  vta_pkg::transfer_t        transfer_i,
    input  logic               [16:0] depth_i,     // of the buffer
    input  logic                      stop_i,
    output vta_pkg::progress_t        progress_o,

    output logic             read_start_o,
    output logic             read_stop_o,
    input  vta_pkg::reader_t reader_i,

    output logic        write_o,   // the reader's element, which is zero until its first beat
    output logic [15:0] index_o,
    output logic        loaded_o   // and it came from DRAM
);

  // The first index past the buffer stops the load, and no single step can wrap 18 bits.
  logic [17:0] padding_index, data_index_q;
  logic [16:0] depth_q;
  logic [15:0] columns_left_q;
  logic padded, padding, skips_data, skips_first_data, padding_ends;
  logic padding_fits, data_fits_q, checks_data;
  logic sram_fault, sram_fault_q, dram_fault, dram_fault_q, faulted;

  // Padding to the sides of no rows is no padding.
  assign padded = transfer_i.x_size != '0 && ({transfer_i.y_pad_0, transfer_i.y_pad_1} != '0
      || (transfer_i.y_size != '0 && {transfer_i.x_pad_0, transfer_i.x_pad_1} != '0));

  vta_padding i_padding (
      .clk_i,
      .rst_ni,
      .start_i(start_i && padded),
      .transfer_i,
      .stop_i(read_stop_o),
      .valid_o(padding),
      .index_o(padding_index),
      .data_o(skips_data),
      .first_data_o(skips_first_data),
      .last_o(padding_ends)
  );

  assign faulted = sram_fault_q || dram_fault_q;
  assign read_start_o = padding_ends || (start_i && !padded);
  assign read_stop_o = stop_i || faulted;

  assign padding_fits = padding_index < 18'(depth_q);

  assign loaded_o = reader_i.valid && data_fits_q && !reader_i.error && !faulted;
  assign write_o = loaded_o || (padding && !skips_data && padding_fits);
  assign index_o = padding ? padding_index[15:0] : data_index_q[15:0];

  // The index is checked as it is set, since retirement waits for the answer.
  task automatic move_to(input logic [17:0] index);
    data_index_q <= index;
    data_fits_q  <= index < 18'(depth_i);
  endtask

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      depth_q <= depth_i;
      move_to(18'(transfer_i.sram_base));
      columns_left_q <= transfer_i.x_size;
    end else if (skips_first_data) begin
      move_to(padding_index);
    end else if (reader_i.valid && columns_left_q == 16'd1) begin
      move_to(data_index_q + 18'(transfer_i.x_pad_1) + 18'(transfer_i.x_pad_0) + 1'b1);
      columns_left_q <= transfer_i.x_size;
    end else if (reader_i.valid) begin
      move_to(data_index_q + 1'b1);
      columns_left_q <= columns_left_q - 1'b1;
    end
  end

  // The first element that fails names the cause, whatever is still in flight behind it.
  assign checks_data = reader_i.valid && !faulted;
  assign sram_fault = sram_fault_q || (checks_data && !data_fits_q);
  assign dram_fault = dram_fault_q || (checks_data && reader_i.error);

  // A fault of the padding is reported a cycle later, which keeps it off the path to retirement.
  // The load is busy in that cycle anyway.
  always_ff @(posedge clk_i) begin
    sram_fault_q <= rst_ni && (sram_fault || (padding && !faulted && !padding_fits));
    dram_fault_q <= rst_ni && dram_fault;
  end

  // The instruction may retire in the cycle that writes its last element.
  assign progress_o.busy = padding || reader_i.busy;
  assign progress_o.memory_wait = reader_i.memory_wait;
  assign progress_o.sram_fault = sram_fault;
  assign progress_o.dram_fault = dram_fault || reader_i.overflow;

  logic unused_outstanding;
  assign unused_outstanding = reader_i.outstanding;

`ifndef SYNTHESIS
  padding_precedes_data :
  assert property (@(posedge clk_i) disable iff (!rst_ni) padding |-> !reader_i.busy);
`endif

endmodule
