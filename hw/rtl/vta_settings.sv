`include "vta_fields.svh"

// The last two records of the parameter buffer, unpacked for the STORE that is running.
//
// One that has no addend goes through the addition all the same, with factors of 1 and 0.
module vta_settings (
    input logic clk_i,

    input logic        write_i,
    input logic        write_index_i,
    input logic [63:0] record_i,

    // The outputs follow a cycle after enable_i.
    input logic enable_i,
    input logic adds_i,

    output logic               [1:0] rounding_o,
    output logic               [7:0] lowest_o,
    output logic               [7:0] highest_o,
    output vta_pkg::addition_t       addition_o
);

  (* mem2reg *) logic [63:0] words[2];
  logic [63:0] first, second;

  assign first  = words[0];
  assign second = words[1];

  // Where a clamp's bounds cross, the upper one wins. This spares each lane that case.
  function automatic logic [7:0] lesser(input logic signed [7:0] a, input logic signed [7:0] b);
    lesser = a < b ? a : b;
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      rounding_o <= `VTA_RECORD_FIELD(first, Rounding);
      lowest_o <= lesser(`VTA_RECORD_FIELD(first, Lowest), `VTA_RECORD_FIELD(first, Highest));
      highest_o <= `VTA_RECORD_FIELD(first, Highest);

      if (adds_i) begin
        addition_o.own <= `VTA_RECORD_FIELD(second, OwnFactor);
        addition_o.other <= `VTA_RECORD_FIELD(second, OtherFactor);
        addition_o.offset <= `VTA_RECORD_FIELD(first, Offset);
        addition_o.zero <= `VTA_RECORD_FIELD(first, SumZero);
        addition_o.rounding <= `VTA_RECORD_FIELD(first, SumRounding);
        addition_o.lowest <=
            lesser(`VTA_RECORD_FIELD(second, SumLowest), `VTA_RECORD_FIELD(second, SumHighest));
        addition_o.highest <= `VTA_RECORD_FIELD(second, SumHighest);
      end else begin
        addition_o <= '0;
        addition_o.own <= 24'd1 << vta_isa_pkg::FactorPoint;
        addition_o.lowest <= 8'h80;
        addition_o.highest <= 8'h7F;
      end
    end
    if (write_i) words[write_index_i] <= record_i;
  end

  logic unused_bits;
  assign unused_bits = ^first;

endmodule
