// A queue of dependency tokens. They carry nothing, so it is a count.
module vta_tokens (
    input logic clk_i,
    input logic rst_ni,

    input  logic give_i,
    output logic room_o,

    input  logic take_i,
    output logic available_o
);

  localparam int LogDepth = $clog2(vta_isa_pkg::TokenQueueDepth);

  logic [LogDepth:0] count_q;

  assign room_o = !count_q[LogDepth];

  // available_o is a register of its own, since an instruction's whole start hangs on it.
  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      count_q <= '0;
      available_o <= 1'b0;
    end else if (give_i != take_i) begin
      count_q <= give_i ? count_q + 1'b1 : count_q - 1'b1;
      available_o <= give_i || count_q != (LogDepth + 1)'(1);
    end
  end

`ifndef SYNTHESIS
  token_has_room :
  assert property (@(posedge clk_i) disable iff (!rst_ni) give_i |-> room_o);
  token_available :
  assert property (@(posedge clk_i) disable iff (!rst_ni) take_i |-> count_q != '0);
`endif

endmodule
