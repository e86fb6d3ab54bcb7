// Walks the frame of a padded LOAD in order: a cycle for each element of padding, and one cycle to
// step over each row of data.
module vta_padding (
    input logic clk_i,
    input logic rst_ni,

    input logic               start_i,
    input vta_pkg::transfer_t transfer_i,
    input logic               stop_i,

    output logic        valid_o,
    output logic [17:0] index_o,
    output logic        data_o,        // a row of data begins here; otherwise it is padding
    output logic        first_data_o,  // and it is the first
    output logic        last_o
);

  logic [16:0] row_q, column_q, bottom_q, last_row_q, last_column_q;
  logic data_row_q, ends_row;

  always_comb begin
    {data_o, first_data_o, ends_row, last_o} = '0;
    if (valid_o) begin
      data_o = data_row_q && column_q == 17'(transfer_i.x_pad_0);
      first_data_o = data_o && row_q == 17'(transfer_i.y_pad_0);
      ends_row = data_o ? transfer_i.x_pad_1 == '0 : column_q == last_column_q;
      last_o = ends_row && row_q == last_row_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      index_o <= 18'(transfer_i.sram_base);
      row_q <= '0;
      column_q <= '0;
      data_row_q <= transfer_i.y_pad_0 == '0 && transfer_i.y_size != '0;
      bottom_q <= 17'(transfer_i.y_size) + 17'(transfer_i.y_pad_0);
      last_row_q <=
          17'(transfer_i.y_size) + 17'(transfer_i.y_pad_0) + 17'(transfer_i.y_pad_1) - 1'b1;
      last_column_q <=
          17'(transfer_i.x_size) + 17'(transfer_i.x_pad_0) + 17'(transfer_i.x_pad_1) - 1'b1;
    end else if (valid_o) begin
      index_o  <= data_o ? index_o + 18'(transfer_i.x_size) : index_o + 1'b1;
      column_q <= ends_row ? '0 : data_o ? column_q + 17'(transfer_i.x_size) : column_q + 1'b1;
      if (ends_row) begin
        row_q <= row_q + 1'b1;
        data_row_q <= row_q + 1'b1 >= 17'(transfer_i.y_pad_0) && row_q + 1'b1 < bottom_q;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) valid_o <= 1'b0;
    else if (start_i) valid_o <= 1'b1;
    else if (valid_o && (last_o || stop_i)) valid_o <= 1'b0;
  end

  logic unused_fields;
  assign unused_fields = ^{transfer_i.dram_base, transfer_i.x_stride};

endmodule
