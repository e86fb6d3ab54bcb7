// Multiplies an input element by a transposed weight element, one a cycle. The sums appear four
// cycles after the operands.
module vta_gemm #(
    parameter int Batch = 1,
    parameter int Block = 16,
    parameter int DspPairs = 8  // this many pairs of lanes multiply in DSP slices, the rest in LUTs
) (
    input logic clk_i,

    input logic                     valid_i,
    input logic [8*Batch*Block-1:0] inputs_i,
    input logic [8*Block*Block-1:0] weights_i,

    output logic [32*Batch*Block-1:0] sums_o
);

  localparam int RowBits = 8 * Block;

  logic [2:0] valid_q;
  logic [8*Batch*Block-1:0] inputs_q;
  logic [8*Block*Block-1:0] weights_q;

  // Block RAM is slow to answer and its outputs go far, so nothing else shares their cycle.
  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[1:0], valid_i};
    if (valid_i) begin
      inputs_q  <= inputs_i;
      weights_q <= weights_i;
    end
  end

  for (genvar lane = 0; lane < Batch * Block; lane += 2) begin : gen_pair
    vta_dot_pair #(
        .Terms (Block),
        .UseDsp(lane / 2 < DspPairs)
    ) i_dot_pair (
        .clk_i,
        .enable_i(valid_q),
        .shared_i(inputs_q[RowBits*(lane/Block)+:RowBits]),
        .low_i(weights_q[RowBits*(lane%Block)+:RowBits]),
        .high_i(weights_q[RowBits*(lane%Block+1)+:RowBits]),
        .low_o(sums_o[32*lane+:32]),
        .high_o(sums_o[32*(lane+1)+:32])
    );
  end

endmodule
