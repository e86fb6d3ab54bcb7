// The requantiser's last part, for one lane: looks a byte up in the lane's own copy of the table.
// It takes one stage to read a record of eight entries, and byte_o is chosen from that.
module vta_table_lane (
    input logic clk_i,
    input logic enable_i,

    input logic        write_i,
    input logic [ 4:0] write_index_i,
    input logic [63:0] record_i,

    input  logic       uses_table_i,  // otherwise the byte passes as it is
    input  logic [7:0] byte_i,
    output logic [7:0] byte_o
);

  logic [63:0] entries;
  logic [ 7:0] byte_q;

  // The table begins with the entry for -128.
  vta_ram #(
      .Width(64),
      .LogDepth(5),
      .Style("distributed")
  ) i_table (
      .clk_i,
      .write_i,
      .write_index_i,
      .write_data_i(record_i),
      .read_i(enable_i),
      .read_index_i({!byte_i[7], byte_i[6:3]}),
      .read_data_o(entries)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i) byte_q <= byte_i;
  end

  assign byte_o = uses_table_i ? entries[8*byte_q[2:0]+:8] : byte_q;

endmodule
