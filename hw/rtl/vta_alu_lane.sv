// The last stage of one 32-bit lane: combines an accumulator with the instruction's other operand.
module vta_alu_lane (
    input logic clk_i,

    input logic       enable_i,
    input logic [2:0] op_i,
    input logic       takes_sum_i,  // the other operand is sum_i, and not source_i

    input logic [31:0] accumulator_i,
    input logic [31:0] source_i,       // a second accumulator, or the immediate
    input logic [31:0] sum_i,          // from the GEMM unit
    input logic [31:0] product_i,      // from the multiplier

    output logic [31:0] result_o
);

  // One right shifter serves both ways: left by n is {value, 0} right by 32 - n, and 32 - n is the
  // low five bits of the negative amount.
  function automatic logic [31:0] shift(input logic [31:0] value, input logic [31:0] amount);
    logic left, near;
    logic [62:0] window;
    left = amount[31];
    near = amount[30:5] == {26{left}};
    window = left ? {value[30:0], 32'b0} : {{31{value[31]}}, value};
    shift = near ? 32'(window >> amount[4:0]) : {32{!left && value[31]}};
  endfunction

  // With their signs inverted, two numbers compare by the borrow of a single carry chain.
  function automatic logic is_less(input logic [31:0] a, input logic [31:0] b);
    is_less = 1'(({1'b0, !a[31], a[30:0]} - {1'b0, !b[31], b[30:0]}) >> 32);
  endfunction

  function automatic logic [31:0] combine(input logic [31:0] other);
    case (op_i)
      vta_pkg::LaneAssign: combine = other;
      vta_pkg::LaneAdd: combine = accumulator_i + other;
      vta_pkg::LaneMin, vta_pkg::LaneMax: combine = accumulator_i;
      vta_pkg::LaneShift: combine = shift(accumulator_i, source_i);
      vta_pkg::LaneProduct: combine = product_i;
      default: combine = '0;
    endcase
    // The comparison is the last to arrive, so it has the last word.
    if (op_i == vta_pkg::LaneMin || op_i == vta_pkg::LaneMax) begin
      if (is_less(accumulator_i, other) != (op_i == vta_pkg::LaneMin)) combine = other;
    end
  endfunction

always_ff @(posedge clk_i) begin
    if (enable_i) result_o <= combine(takes_sum_i ? sum_i : source_i);
  end

endmodule
