// The requantiser's second part, for one lane: adds two bytes of different scales, in four stages.
//
//   multiply -> add -> round -> clamp
//
// The addend comes a stage ahead, so that each of the two DSP slices has one addition to make.
module vta_add_lane (
    input logic clk_i,
    input logic enable_i,

    input logic signed [7:0] addend_i,
    input logic signed [7:0] byte_i,

    input vta_pkg::addition_t addition_i,

    output logic [7:0] byte_o
);

  logic signed [31:0] addend_product_q, own_product_q;
  logic signed [32:0] rest_q;
  logic signed [33:0] total_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      total_q <= 34'(own_product_q) + 34'(rest_q);
      own_product_q <= 32'($signed(addition_i.own)) * 32'(byte_i);
      rest_q <= 33'(addend_product_q) + 33'($signed(addition_i.offset));
      addend_product_q <= 32'($signed(addition_i.other)) * 32'(addend_i);
    end
  end

  vta_narrow #(
      .Bits (34),
      .Point(vta_isa_pkg::FactorPoint)
  ) i_narrow (
      .clk_i,
      .enable_i,
      .value_i(total_q),
      .zero_i(addition_i.zero),
      .rounding_i(addition_i.rounding),
      .lowest_i(addition_i.lowest),
      .highest_i(addition_i.highest),
      .byte_o
  );

endmodule
