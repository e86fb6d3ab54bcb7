// Turns the steps of the loops into accesses to the accumulator banks, at most one for each bank
// and cycle. Most steps take one cycle. These take more:
//
// - A bank has one read port, so a second source is fetched in a cycle of its own. A source that
//   is the same along the inner loop is fetched once, and again if the loop overwrites it.
// - If the first micro-op of a pair overwrites that source, the second waits for the new value.
// - MUL reads its destination, waits for the multiplier, and then writes.
module vta_scheduler #(
    parameter int Banks = 1,
    parameter int LogAccDepth = 11,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int MulCycles = 7,
    localparam int LogRows = LogAccDepth - $clog2(Banks)
) (
    input logic clk_i,
    input logic rst_ni,

    input  vta_pkg::plan_t plan_i,
    input  vta_pkg::step_t step_i,
    output logic           hold_o,
    output logic           fault_o,

    output logic [        Banks-1:0] valid_o,
    output logic [Banks*LogRows-1:0] rows_o,
    output logic                     fetches_source_o,  // the access only reads, for these two ends
    output logic                     starts_mul_o,

    output logic [Banks*LogInpDepth-1:0] inp_indices_o,
    output logic [      LogWgtDepth-1:0] wgt_index_o
);

  localparam int PhaseBits = $clog2(MulCycles);

  logic source_ready_q, first_done_q;
  logic [PhaseBits-1:0] mul_phase_q;
  logic fetches, multiplies, starts_mul, splits, first_is_source, second_is_source;
  logic issues_first, issues_second;

  assign first_is_source = step_i.first_dst == step_i.first_src;
  assign second_is_source = step_i.second_dst == step_i.first_src;

  assign fetches = plan_i.uses_source && !source_ready_q;
  assign multiplies = !fetches && plan_i.lane_op == vta_pkg::LaneProduct
      && mul_phase_q != PhaseBits'(MulCycles - 1);
  assign starts_mul = multiplies && mul_phase_q == '0;
  assign splits = plan_i.uses_source && step_i.paired && first_is_source && !first_done_q;

  assign issues_first = !fetches && !first_done_q && (!multiplies || starts_mul);
  assign issues_second = !fetches && step_i.paired && !splits;
  assign hold_o = step_i.valid && (fetches || multiplies || splits);

  always_ff @(posedge clk_i) begin
    if (!step_i.valid) begin
      source_ready_q <= 1'b0;
      first_done_q <= 1'b0;
      mul_phase_q <= '0;
    end else if (fetches) begin
      source_ready_q <= 1'b1;
    end else if (multiplies) begin
      mul_phase_q <= mul_phase_q + 1'b1;
    end else begin
      source_ready_q <= plan_i.holds_source && !step_i.ends_inner_loop
          && !(issues_first && first_is_source) && !(issues_second && second_is_source);
      first_done_q <= splits;
      mul_phase_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) fault_o <= 1'b0;
    else if (step_i.valid && step_i.out_of_range) fault_o <= 1'b1;
    fetches_source_o <= step_i.valid && fetches;
    starts_mul_o <= step_i.valid && starts_mul;
    wgt_index_o <= step_i.wgt[LogWgtDepth-1:0];
  end

  // Banks interleave. A pair's destinations differ by an odd factor, so each bank gets one of them,
  // and with it the address of its input: no data ever crosses between the banks.
  logic proceeds;
  logic [15:0] first_index;

  assign proceeds = rst_ni && step_i.valid && !step_i.out_of_range && !fault_o;
  assign first_index = fetches ? step_i.first_src : step_i.first_dst;

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    logic takes_first;

    assign takes_first = Banks == 1 || first_index[0] == 1'(bank);

    always_ff @(posedge clk_i) begin
      valid_o[bank] <= proceeds && (takes_first ? fetches || issues_first : issues_second);
      rows_o[LogRows*bank+:LogRows] <=
          LogRows'((takes_first ? first_index : step_i.second_dst) >> $clog2(Banks));
      inp_indices_o[LogInpDepth*bank+:LogInpDepth] <=
          LogInpDepth'(takes_first ? step_i.first_src : step_i.second_src);
    end
  end

  logic unused_bits;
  assign unused_bits = ^{step_i.wgt, plan_i.uses_gemm, plan_i.pairs_inner, plan_i.pairs_outer};

`ifndef SYNTHESIS
  pair_spans_banks :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      step_i.valid && step_i.paired |-> Banks == 2 && step_i.first_dst[0] != step_i.second_dst[0]);
  pair_shares_source :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      step_i.valid && step_i.paired && plan_i.uses_source
      |-> step_i.first_src == step_i.second_src);
`endif

endmodule
