// A queue of exactly Depth entries, a power of two. An entry reaches the head two cycles after its
// push, and entries leave at one a cycle.
module vta_fifo #(
    parameter int Width = 32,
    parameter int Depth = 512
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic             push_i,
    input  logic [Width-1:0] data_i,
    output logic             full_o,

    output logic             empty_o,  // holds nothing, not even on its way to the head
    output logic             valid_o,
    output logic [Width-1:0] data_o,
    input  logic             pop_i
);

  localparam int LogDepth = $clog2(Depth);

  logic [LogDepth-1:0] write_q, read_q;
  logic [LogDepth:0] count_q;
  logic refill;

  // The memory's output register is the head.
  assign refill  = count_q != (LogDepth + 1)'(valid_o) && (!valid_o || pop_i);
  assign full_o  = count_q[LogDepth];
  assign empty_o = count_q == '0;

  vta_ram #(
      .Width(Width),
      .LogDepth(LogDepth)
  ) i_ram (
      .clk_i,
      .write_i(push_i),
      .write_index_i(write_q),
      .write_data_i(data_i),
      .read_i(refill),
      .read_index_i(read_q),
      .read_data_o(data_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      write_q <= '0;
      read_q  <= '0;
      count_q <= '0;
      valid_o <= 1'b0;
    end else begin
      if (push_i) write_q <= write_q + 1'b1;
      if (refill) read_q <= read_q + 1'b1;
      if (refill || pop_i) valid_o <= refill;
      if (push_i != pop_i) count_q <= push_i ? count_q + 1'b1 : count_q - 1'b1;
    end
  end

`ifndef SYNTHESIS
  push_has_room :
  assert property (@(posedge clk_i) disable iff (!rst_ni) push_i |-> !full_o);
  pop_has_entry :
  assert property (@(posedge clk_i) disable iff (!rst_ni) pop_i |-> valid_o);
`endif

endmodule
