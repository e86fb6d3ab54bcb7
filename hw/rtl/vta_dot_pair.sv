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
  localparam int GroupBits = 16 + $clog2(GroupTerms);
  localparam int SumBits = 16 + $clog2(Terms);

  logic [32*Terms-1:0] products_q;
  logic [GroupBits*Groups-1:0] low_groups_q, high_groups_q;

  function automatic logic [GroupBits-1:0] group_sum(input logic [32*GroupTerms-1:0] products,
                                                     input int lsb);
    group_sum = '0;
    for (int term = 0; term < GroupTerms; term++) begin
      group_sum = group_sum + GroupBits'(products[32*term+lsb+:16]);
    end
  endfunction

  function automatic logic [31:0] total(input logic [GroupBits*Groups-1:0] groups);
    logic [SumBits-1:0] sum;
    sum = '0;
    for (int group = 0; group < Groups; group++) begin
      sum = sum + SumBits'(groups[GroupBits*group+:GroupBits]);
    end
    // The offsets add up to the weight of the top bit.
    total = {{(33 - SumBits) {!sum[SumBits-1]}}, sum[SumBits-2:0]};
  endfunction

  for (genvar term = 0; term < Terms; term++) begin : gen_term
    logic signed [7:0] shared, low, high;

    assign shared = shared_i[8*term+:8];
    assign low = low_i[8*term+:8];
    assign high = high_i[8*term+:8];

    if (UseDsp) begin : gen_dsp
      logic signed [24:0] both;

      assign both = 25'($signed({high, 16'b0})) + 25'(low);

      always_ff @(posedge clk_i) begin
        if (enable_i[0]) products_q[32*term+:32] <= 32'(both) * 32'(shared) + 32'sh8000_8000;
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

  always_ff @(posedge clk_i) begin
    if (enable_i[2]) begin
      low_o  <= total(low_groups_q);
      high_o <= total(high_groups_q);
    end
    if (enable_i[1]) begin
      for (int group = 0; group < Groups; group++) begin
        low_groups_q[GroupBits*group+:GroupBits] <=
            group_sum(products_q[32*GroupTerms*group+:32*GroupTerms], 0);
        high_groups_q[GroupBits*group+:GroupBits] <=
            group_sum(products_q[32*GroupTerms*group+:32*GroupTerms], 16);
      end
    end
  end

endmodule
