// Makes a byte of a number with Point bits after its point, in two stages: rounds it and adds the
// zero, then clamps it.
module vta_narrow #(
    parameter int Bits  = 12,
    parameter int Point = 2
) (
    input logic clk_i,
    input logic enable_i,

    input logic signed [Bits-1:0] value_i,
    input logic signed [     7:0] zero_i,

    input logic        [1:0] rounding_i,
    input logic signed [7:0] lowest_i,    // no higher than highest_i
    input logic signed [7:0] highest_i,

    output logic [7:0] byte_o
);

  localparam int NarrowBits = vta_pkg::NarrowBits;

  logic signed [NarrowBits-2:0] whole_q;

  // Of the two bits after the point, the first is the half, and the second stands for all the rest.
  function automatic logic [NarrowBits-2:0] round(input logic [NarrowBits-1:0] value);
    logic goes_up;
    case (rounding_i)
      vta_isa_pkg::RoundDown: goes_up = 1'b0;
      vta_isa_pkg::RoundNearest: goes_up = value[1];
      vta_isa_pkg::RoundUp: goes_up = value[1] || value[0];
      default: goes_up = value[1] && (value[0] || value[2]);
    endcase
    round = {value[NarrowBits-1], value[NarrowBits-1:2]} + {{(NarrowBits - 9) {zero_i[7]}}, zero_i}
        + (NarrowBits - 1)'(goes_up);
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (whole_q > (NarrowBits - 1)'(highest_i)) byte_o <= highest_i;
      else if (whole_q < (NarrowBits - 1)'(lowest_i)) byte_o <= lowest_i;
      else byte_o <= whole_q[7:0];
      whole_q <= round(NarrowBits'(vta_pkg::condense(64'(value_i), 6'(Point - 2), NarrowBits)));
    end
  end

endmodule
