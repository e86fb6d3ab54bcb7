`include "vta_fields.svh"

// The requantiser's first part, for one lane: scales a sum to a byte, in six stages.
//
//   saturate and add the bias -> multiply -> shift by bytes -> shift by bits -> round -> clamp
//
// The first two are one DSP slice.
module vta_scale_lane (
    input logic clk_i,
    input logic enable_i,

    input logic [vta_pkg::CopyBits-1:0] copy_i,    // of an accumulator
    input logic [                 63:0] channel_i, // its record

    input logic [1:0] rounding_i,
    input logic [7:0] lowest_i,
    input logic [7:0] highest_i,

    output logic [7:0] byte_o
);

  localparam int BiasedBits = vta_isa_pkg::SumBits + 1;
  localparam int ProductBits = BiasedBits + vta_isa_pkg::RecordMultiplierBits;
  localparam int NarrowBits = vta_pkg::NarrowBits;
  localparam int CoarseBits = NarrowBits + 7;

  logic signed [BiasedBits-1:0] biased_q;
  logic signed [vta_isa_pkg::RecordMultiplierBits-1:0] multiplier_q;
  logic signed [ProductBits-1:0] product_q;
  logic signed [CoarseBits-1:0] coarse_q;
  logic signed [NarrowBits-1:0] fine_q;

  // These wait for the stages that use them. The oldest is in the top bits.
  logic [2*2-1:0] byte_shifts_q;
  logic [3*3-1:0] bit_shifts_q;
  logic [4*8-1:0] zeros_q;
  logic [4:0] shift;

  assign shift = `VTA_RECORD_FIELD(channel_i, Shift);

  // The least shift comes first, but for the two bits that rounding needs.
  function automatic logic [CoarseBits-1:0] shift_bytes(input logic [1:0] bytes);
    logic [63:0] least;
    least = vta_pkg::condense(64'(product_q), 6'(vta_isa_pkg::LeastShift - 2), ProductBits);
    shift_bytes = CoarseBits'(vta_pkg::condense(least, {1'b0, bytes, 3'b0}, CoarseBits));
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      fine_q <= NarrowBits'(vta_pkg::condense(64'(coarse_q), 6'(bit_shifts_q[8:6]), NarrowBits));
      coarse_q <= shift_bytes(byte_shifts_q[3:2]);
      product_q <= ProductBits'(biased_q) * ProductBits'(multiplier_q);
      biased_q <= BiasedBits'($signed(vta_pkg::saturated(copy_i)))
          + BiasedBits'($signed(`VTA_RECORD_FIELD(channel_i, Bias)));
      multiplier_q <= `VTA_RECORD_FIELD(channel_i, Multiplier);

      byte_shifts_q <= {byte_shifts_q[1:0], shift[4:3]};
      bit_shifts_q <= {bit_shifts_q[5:0], shift[2:0]};
      zeros_q <= {zeros_q[23:0], `VTA_RECORD_FIELD(channel_i, Zero)};
    end
  end

  vta_narrow #(
      .Bits (NarrowBits),
      .Point(2)
  ) i_narrow (
      .clk_i,
      .enable_i,
      .value_i(fine_q),
      .zero_i (zeros_q[31:24]),
      .rounding_i,
      .lowest_i,
      .highest_i,
      .byte_o
  );

  logic unused_bits;
  assign unused_bits = ^channel_i;

endmodule
