// MUL for all lanes, a group of them each cycle, to save DSP slices. The operands must stay for
// Lanes / GroupLanes cycles from start_i; the products are ready two cycles after that.
module vta_multiplier #(
    parameter int Lanes = 16,
    parameter int GroupLanes = 4
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                start_i,
    input  logic [32*Lanes-1:0] a_i,
    input  logic [32*Lanes-1:0] b_i,
    output logic [32*Lanes-1:0] products_o
);

  localparam int Groups = Lanes / GroupLanes;
  localparam int GroupBits = 32 * GroupLanes;
  localparam int CountBits = Groups > 1 ? $clog2(Groups) : 1;

  logic [CountBits-1:0] group_q;
  logic reading, operands_valid_q, parts_valid_q;
  logic [GroupBits-1:0] a_q, b_q;

  // Of the four products of 16-bit halves, three reach the low 32 bits.
  logic [GroupBits-1:0] low_low_q;
  logic [16*GroupLanes-1:0] low_high_q, high_low_q;

  assign reading = start_i || group_q != '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) group_q <= '0;
    else if (reading) group_q <= group_q == CountBits'(Groups - 1) ? '0 : group_q + 1'b1;
    operands_valid_q <= reading;
    parts_valid_q <= operands_valid_q;
  end

  always_ff @(posedge clk_i) begin
    if (parts_valid_q) begin
      products_o <= products_o >> GroupBits;
      for (int lane = 0; lane < GroupLanes; lane++) begin
        products_o[32*(Lanes-GroupLanes+lane)+:32] <=
            low_low_q[32*lane+:32] + {low_high_q[16*lane+:16] + high_low_q[16*lane+:16], 16'b0};
      end
    end
    if (operands_valid_q) begin
      for (int lane = 0; lane < GroupLanes; lane++) begin
        low_low_q[32*lane+:32]  <= 32'(a_q[32*lane+:16]) * 32'(b_q[32*lane+:16]);
        low_high_q[16*lane+:16] <= a_q[32*lane+:16] * b_q[32*lane+16+:16];
        high_low_q[16*lane+:16] <= a_q[32*lane+16+:16] * b_q[32*lane+:16];
      end
    end
    if (reading) begin
      a_q <= a_i[GroupBits*group_q+:GroupBits];
      b_q <= b_i[GroupBits*group_q+:GroupBits];
    end
  end

endmodule
