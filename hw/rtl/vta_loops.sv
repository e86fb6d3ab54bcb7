`include "vta_fields.svh"

// Runs the loops of a GEMM or ALU instruction and gives one step a cycle, in three stages:
//
//   count -> read the micro-op -> step_o
//
// A paired loop moves two iterations at a time. The last step of an odd extent is single.
module vta_loops #(
    parameter int LogUopDepth = 13,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int LogAccDepth = 11
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic            start_i,
    input  vta_pkg::loops_t loops_i,
    input  vta_pkg::plan_t  plan_i,   // from the cycle after start_i
    input  logic            stop_i,
    output logic            busy_o,

    output logic                   uop_read_o,
    output logic [LogUopDepth-1:0] uop_index_o,
    input  logic [           31:0] uop_i,

    output vta_pkg::step_t step_o,
    input  logic           hold_i   // keep step_o for another cycle
);

  logic counting_q, reading_q, stepping_q, advance;
  logic [16:0] uop_q, next_uop;
  logic [13:0] inner_left_q, outer_left_q, inner_stride, outer_stride;
  logic ends_uops, ends_inner, ends_outer, paired;

  assign busy_o = counting_q || reading_q || stepping_q;
  assign advance = busy_o && !hold_i;

  assign next_uop = uop_q + 1'b1;
  assign inner_stride = plan_i.pairs_inner ? 14'd2 : 14'd1;
  assign outer_stride = plan_i.pairs_outer ? 14'd2 : 14'd1;
  assign ends_uops = next_uop == loops_i.uop_end;
  assign ends_inner = ends_uops && (inner_left_q == 14'd1 || inner_left_q == inner_stride);
  assign ends_outer = ends_inner && (outer_left_q == 14'd1 || outer_left_q == outer_stride);
  assign paired = (plan_i.pairs_inner && inner_left_q != 14'd1)
      || (plan_i.pairs_outer && outer_left_q != 14'd1);

  assign uop_read_o = advance;
  assign uop_index_o = uop_q[LogUopDepth-1:0];

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      uop_q <= 17'(loops_i.uop_bgn);
      inner_left_q <= loops_i.iter_in;
      outer_left_q <= loops_i.iter_out;
    end else if (advance) begin
      uop_q <= ends_uops ? 17'(loops_i.uop_bgn) : next_uop;
      if (ends_uops) inner_left_q <= ends_inner ? loops_i.iter_in : inner_left_q - inner_stride;
      if (ends_inner) outer_left_q <= outer_left_q - outer_stride;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || stop_i) begin
      counting_q <= 1'b0;
      reading_q  <= 1'b0;
      stepping_q <= 1'b0;
    end else if (start_i) begin
      counting_q <= loops_i.iter_out != '0 && loops_i.iter_in != '0
          && 17'(loops_i.uop_bgn) < loops_i.uop_end;
    end else if (advance) begin
      stepping_q <= reading_q;
      reading_q  <= counting_q;
      if (ends_outer) counting_q <= 1'b0;
    end
  end

  // What the count stage knows follows its step down the pipeline.
  logic [1:0] paired_q, ends_inner_q, uop_outside_q;

  always_ff @(posedge clk_i) begin
    if (advance) begin
      paired_q <= {paired_q[0], paired};
      ends_inner_q <= {ends_inner_q[0], ends_inner};
      uop_outside_q <= {uop_outside_q[0], uop_q >> LogUopDepth != '0};
    end
  end

  // The first index past its buffer stops the loops, and that one cannot wrap 19 bits.
  logic [18:0] first_dst, second_dst, first_src, second_src, wgt, unused_second_wgt;

  vta_index i_dst (
      .clk_i,
      .start_i,
      .factor_out_i(loops_i.dst_factor_out),
      .factor_in_i(loops_i.dst_factor_in),
      .pairs_outer_i(plan_i.pairs_outer),
      .pairs_inner_i(plan_i.pairs_inner),
      .advance_i(advance),
      .next_outer_i(ends_inner),
      .next_inner_i(ends_uops),
      .field_i(16'(`VTA_FIELD(uop_i, UopDst))),
      .first_o(first_dst),
      .second_o(second_dst)
  );

  vta_index i_src (
      .clk_i,
      .start_i,
      .factor_out_i(loops_i.src_factor_out),
      .factor_in_i(loops_i.src_factor_in),
      .pairs_outer_i(plan_i.pairs_outer),
      .pairs_inner_i(plan_i.pairs_inner),
      .advance_i(advance),
      .next_outer_i(ends_inner),
      .next_inner_i(ends_uops),
      .field_i(16'(`VTA_FIELD(uop_i, UopSrc))),
      .first_o(first_src),
      .second_o(second_src)
  );

  vta_index i_wgt (
      .clk_i,
      .start_i,
      .factor_out_i(loops_i.wgt_factor_out),
      .factor_in_i(loops_i.wgt_factor_in),
      .pairs_outer_i(plan_i.pairs_outer),
      .pairs_inner_i(plan_i.pairs_inner),
      .advance_i(advance),
      .next_outer_i(ends_inner),
      .next_inner_i(ends_uops),
      .field_i(16'(`VTA_FIELD(uop_i, UopWgt))),
      .first_o(wgt),
      .second_o(unused_second_wgt)
  );

  // Factors are never negative, so the later micro-op of a pair has the higher indices.
  logic [18:0] last_dst, last_src;

  assign last_dst = paired_q[1] ? second_dst : first_dst;
  assign last_src = paired_q[1] ? second_src : first_src;

  assign step_o.valid = stepping_q;
  assign step_o.paired = paired_q[1];
  assign step_o.ends_inner_loop = ends_inner_q[1];
  assign step_o.out_of_range = uop_outside_q[1] || last_dst >> LogAccDepth != '0
      || (plan_i.uses_source && last_src >> LogAccDepth != '0)
      || (plan_i.uses_gemm && (last_src >> LogInpDepth != '0 || wgt >> LogWgtDepth != '0));
  assign step_o.first_dst = first_dst[15:0];
  assign step_o.first_src = first_src[15:0];
  assign step_o.second_dst = second_dst[15:0];
  assign step_o.second_src = second_src[15:0];
  assign step_o.wgt = wgt[15:0];

  // Smaller configurations leave the top of a micro-op unused.
  logic unused_bits;
  assign unused_bits = ^{uop_i, plan_i.lane_op, plan_i.holds_source};

endmodule
