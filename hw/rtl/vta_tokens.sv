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
  assign available_o = count_q != '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) count_q <= '0;
    else if (give_i != take_i) count_q <= give_i ? count_q + 1'b1 : count_q - 1'b1;
  end

`ifndef SYNTHESIS
  token_has_room :
  assert property (@(posedge clk_i) disable iff (!rst_ni) give_i |-> room_o);
  token_available :
  assert property (@(posedge clk_i) disable iff (!rst_ni) take_i |-> available_o);
`endif

endmodule
