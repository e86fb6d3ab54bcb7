// One buffer index of the micro-op loops: the micro-op's own, plus the two loop counters times
// their factors, kept as running sums. Its stages are those of vta_loops.
module vta_index (
    input logic clk_i,

    input logic        start_i,
    input logic [15:0] factor_out_i,
    input logic [15:0] factor_in_i,
    input logic        pairs_outer_i,
    input logic        pairs_inner_i,

    input logic        advance_i,
    input logic        next_outer_i,
    input logic        next_inner_i,
    input logic [15:0] field_i,       // from the micro-op, a cycle after the loop moves

    output logic [18:0] first_o,
    output logic [18:0] second_o  // of the next iteration of the paired loop
);

  logic [18:0] outer_q, offset_q, first_offset_q, second_offset_q, next_outer;

  assign next_outer = outer_q + (19'(factor_out_i) << pairs_outer_i);

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      outer_q  <= '0;
      offset_q <= '0;
    end else if (advance_i) begin
      first_o <= 19'(field_i) + first_offset_q;
      second_o <= 19'(field_i) + second_offset_q;
      first_offset_q <= offset_q;
      second_offset_q <= offset_q + (pairs_outer_i ? 19'(factor_out_i) : 19'(factor_in_i));
      if (next_outer_i) begin
        outer_q  <= next_outer;
        offset_q <= next_outer;
      end else if (next_inner_i) begin
        offset_q <= offset_q + (19'(factor_in_i) << pairs_inner_i);
      end
    end
  end

endmodule
