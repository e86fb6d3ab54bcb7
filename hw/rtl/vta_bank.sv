// A bank of the accumulator buffer with the pipeline that updates it, one row a cycle:
//
//   read -> forward -> execute -> write
//
// A row read from the memory misses the three updates ahead of it. Those are forwarded, so that
// rows may come in any order and nothing ever stalls.
//
// What STORE needs of every lane is also written to a second memory, which only STORE reads.
module vta_bank #(
    parameter int Lanes = 16,
    parameter int LogRows = 11,
    localparam int CopyBits = vta_pkg::CopyBits
) (
    input logic clk_i,
    input logic rst_ni,

    // The read stage.
    input  logic               valid_i,
    input  logic               update_i,  // otherwise the row is only brought to operand_o
    input  logic [LogRows-1:0] row_i,
    output logic               busy_o,    // a write will follow after this cycle

    // The execute stage, two cycles later. operand_o stays until the next row reaches it.
    input  logic [         2:0] op_i,
    input  logic                takes_sums_i,
    input  logic [32*Lanes-1:0] source_i,
    input  logic [32*Lanes-1:0] sums_i,
    input  logic [32*Lanes-1:0] products_i,
    output logic [32*Lanes-1:0] operand_o,

    // LOAD, while the pipeline is empty.
    input logic                fill_i,
    input logic [ LogRows-1:0] fill_row_i,
    input logic [32*Lanes-1:0] fill_data_i,

    // STORE, at any time.
    input  logic                      out_read_i,
    input  logic [       LogRows-1:0] out_row_i,
    output logic [CopyBits*Lanes-1:0] out_data_o
);

  logic forward_valid_q, forward_update_q, execute_update_q, write_update_q, written_update_q;
  logic [LogRows-1:0] forward_row_q, execute_row_q, write_row_q, written_row_q;
  logic [32*Lanes-1:0] stored, operand_q, result, written_q;
  logic follows_own_row_q;

  always_ff @(posedge clk_i) begin
    written_update_q <= rst_ni && write_update_q;
    write_update_q <= rst_ni && execute_update_q;
    execute_update_q <= rst_ni && forward_update_q;
    forward_update_q <= rst_ni && valid_i && update_i;
    forward_valid_q <= rst_ni && valid_i;
    written_row_q <= write_row_q;
    write_row_q <= execute_row_q;
    execute_row_q <= forward_row_q;
    forward_row_q <= row_i;
  end

  assign busy_o = valid_i || forward_valid_q || execute_update_q;

  // The newest update wins. The one just ahead has no result yet, so it is picked up a cycle later.
  always_ff @(posedge clk_i) begin
    if (forward_valid_q) begin
      follows_own_row_q <= execute_update_q && execute_row_q == forward_row_q;
      if (write_update_q && write_row_q == forward_row_q) operand_q <= result;
      else if (written_update_q && written_row_q == forward_row_q) operand_q <= written_q;
      else operand_q <= stored;
    end
    if (write_update_q) written_q <= result;
  end

  assign operand_o = follows_own_row_q ? result : operand_q;

  // These go to every bit of the bank, so it has registers of its own for them.
  logic [2:0] op_q;
  logic takes_sums_q;

  always_ff @(posedge clk_i) begin
    if (forward_valid_q) begin
      op_q <= op_i;
      takes_sums_q <= takes_sums_i;
    end
  end

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    vta_alu_lane i_lane (
        .clk_i,
        .enable_i(execute_update_q),
        .op_i(op_q),
        .takes_sum_i(takes_sums_q),
        .accumulator_i(operand_o[32*lane+:32]),
        .source_i(source_i[32*lane+:32]),
        .sum_i(sums_i[32*lane+:32]),
        .product_i(products_i[32*lane+:32]),
        .result_o(result[32*lane+:32])
    );
  end

  logic write;
  logic [LogRows-1:0] write_row;
  logic [32*Lanes-1:0] write_data;
  logic [CopyBits*Lanes-1:0] copies;

  assign write = fill_i || write_update_q;
  assign write_row = write_update_q ? write_row_q : fill_row_i;
  assign write_data = write_update_q ? result : fill_data_i;

  always_comb begin
    for (int lane = 0; lane < Lanes; lane++) begin
      copies[CopyBits*lane+:CopyBits] = vta_pkg::copy_of(write_data[32*lane+:32]);
    end
  end

  vta_ram #(
      .Width(32 * Lanes),
      .LogDepth(LogRows)
  ) i_acc_buffer (
      .clk_i,
      .write_i(write),
      .write_index_i(write_row),
      .write_data_i(write_data),
      .read_i(valid_i),
      .read_index_i(row_i),
      .read_data_o(stored)
  );

  vta_ram #(
      .Width(CopyBits * Lanes),
      .LogDepth(LogRows)
  ) i_out_buffer (
      .clk_i,
      .write_i(write),
      .write_index_i(write_row),
      .write_data_i(copies),
      .read_i(out_read_i),
      .read_index_i(out_row_i),
      .read_data_o(out_data_o)
  );

`ifndef SYNTHESIS
  fill_finds_pipeline_empty :
  assert property (@(posedge clk_i) disable iff (!rst_ni) fill_i |-> !busy_o && !write_update_q);
`endif

endmodule
