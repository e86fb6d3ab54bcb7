// Two int8 dot products that share one vector, in three stages.
//
// One multiplier gives both products of a term: (high * 2^16 + low) * shared. Adding 2^15 to each
// half makes it non-negative, so that the low half never borrows from the high one. The halves are
// then summed apart, as unsigned numbers, and the offsets come out of the total.
module vta_dot_pair #(
    parameter int Terms  = 16,
    parameter bit UseDsp = 1'b1
) (
    input logic       clk_i,
    input logic [2:0] enable_i, // one for each stage

    input logic [8*Terms-1:0] shared_i,
    input logic [8*Terms-1:0] low_i,
    input logic [8*Terms-1:0] high_i,

    output logic [31:0] low_o,
    output logic [31:0] high_o
);

  localparam int GroupTerms = Terms < 4 ? Terms : 4;
  localparam int Groups = Terms / GroupTerms;
  localparam int SumBits = 16 + $clog2(Terms);

  logic [32*Terms-1:0] products_q;
  logic [64*Groups-1:0] groups_q;  // whole words simulate fastest, and synthesis trims them

  for (genvar term = 0; term < Terms; term++) begin : gen_term
    logic signed [7:0] shared, low, high;

    assign shared = shared_i[8*term+:8];
    assign low = low_i[8*term+:8];
    assign high = high_i[8*term+:8];

    if (UseDsp) begin : gen_dsp
      logic signed [31:0] both;  // needs 25 bits, the width of the DSP slice's pre-adder

      assign both = (32'(high) <<< 16) + 32'(low);

      always_ff @(posedge clk_i) begin
        if (enable_i[0]) products_q[32*term+:32] <= both * 32'(shared) + 32'sh8000_8000;
      end
    end else begin : gen_lut
      (* use_dsp = "no" *) logic signed [15:0] low_product, high_product;

      assign low_product  = 16'(low) * 16'(shared);
      assign high_product = 16'(high) * 16'(shared);

      always_ff @(posedge clk_i) begin
        if (enable_i[0]) products_q[32*term+:32] <= {high_product, low_product} ^ 32'h8000_8000;
      end
    end
  end

  // Half 0 is the low one.
  function automatic logic [31:0] group_sum(input int group, input int half);
    group_sum = '0;
    for (int term = 0; term < GroupTerms; term++) begin
      group_sum = group_sum + 32'(products_q[32*(GroupTerms*group+term)+16*half+:16]);
    end
  endfunction

  function automatic logic [31:0] total(input int half);
    logic [31:0] sum;
    sum = '0;
    for (int group = 0; group < Groups; group++) sum = sum + groups_q[64*group+32*half+:32];
    // The offsets add up to the weight of the sum's top bit, so inverting that takes them out.
    total = 32'($signed({!sum[SumBits-1], sum[SumBits-2:0]}));
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i[2]) begin
      low_o  <= total(0);
      high_o <= total(1);
    end
    if (enable_i[1]) begin
      for (int group = 0; group < Groups; group++) begin
        groups_q[64*group+:32] <= group_sum(group, 0);
        groups_q[64*group+32+:32] <= group_sum(group, 1);
      end
    end
  end

endmodule
