// Makes FINISH wait for every earlier instruction of the load and store modules, and for no later
// one. A FINISH is stamped with how many each was sent, and may retire once as many have.
module vta_barrier (
    input logic clk_i,
    input logic rst_ni,

    // Each is {store, load}.
    input  logic [ 1:0] dispatched_i,
    input  logic [ 1:0] retired_i,
    output logic [63:0] stamp_o,

    input  logic [63:0] stamp_i,
    output logic        passed_o  // for the stamp of the cycle before
);

  logic [1:0] passed_q;

  for (genvar side = 0; side < 2; side++) begin : gen_side
    logic [31:0] dispatched_q, retired_q, lead;

    // The counts wrap, and later instructions may have retired already: only the sign is sure.
    assign lead = retired_q - stamp_i[32*side+:32];
    assign stamp_o[32*side+:32] = dispatched_q;

    always_ff @(posedge clk_i) begin
      passed_q[side] <= !lead[31] || (&lead && retired_i[side]);
      if (!rst_ni) begin
        dispatched_q <= '0;
        retired_q <= '0;
      end else begin
        if (dispatched_i[side]) dispatched_q <= dispatched_q + 1'b1;
        if (retired_i[side]) retired_q <= retired_q + 1'b1;
      end
    end
  end

  assign passed_o = &passed_q;

endmodule
