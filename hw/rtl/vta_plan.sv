`include "vta_fields.svh"

// Unpacks a GEMM or ALU instruction, and decides as it starts how it will run.
//
// With two banks, two iterations of a loop may issue together if their destinations lie in
// different banks and they share their other operand: the weights of a GEMM, the source of an ALU
// operation. Pairing changes the order of the micro-ops, which nothing can see: sums and maxima
// commute, a GEMM that assigns names each destination once, a reset or an immediate does the same
// to a destination whenever it comes, and a shared source pairs only neighbours.
module vta_plan #(
    parameter int LogUopDepth = 13,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int LogAccDepth = 11,
    parameter int Banks = 1
) (
    input logic clk_i,
    input logic rst_ni,

    input logic         start_i,
    input logic [127:0] instruction_i,

    output vta_pkg::loops_t        loops_o,
    output logic            [15:0] immediate_o,
    output vta_pkg::plan_t         plan_o        // from the cycle after start_i
);

  logic is_alu, is_gemm_with, unused_bits;

  assign is_alu = `VTA_FIXED_FIELD(instruction_i, Opcode) == vta_isa_pkg::OpAlu;
  assign is_gemm_with = `VTA_FIXED_FIELD(instruction_i, Opcode) == vta_isa_pkg::OpGemmWith;

  // The formats agree as far as dst_factor_in.
  assign loops_o.uop_bgn = 16'(`VTA_FIELD(instruction_i, GemmUopBgn));
  assign loops_o.uop_end = 17'(`VTA_FIELD(instruction_i, GemmUopEnd));
  assign loops_o.iter_out = `VTA_FIELD(instruction_i, GemmIterOut);
  assign loops_o.iter_in = `VTA_FIELD(instruction_i, GemmIterIn);
  assign loops_o.dst_factor_out = 16'(`VTA_FIELD(instruction_i, GemmDstFactorOut));
  assign loops_o.dst_factor_in = 16'(`VTA_FIELD(instruction_i, GemmDstFactorIn));
  assign loops_o.src_factor_out = is_alu ? 16'(`VTA_FIELD(instruction_i, AluSrcFactorOut))
                                         : 16'(`VTA_FIELD(instruction_i, GemmSrcFactorOut));
  assign loops_o.src_factor_in = is_alu ? 16'(`VTA_FIELD(instruction_i, AluSrcFactorIn))
                                        : 16'(`VTA_FIELD(instruction_i, GemmSrcFactorIn));
  assign loops_o.wgt_factor_out = 16'(`VTA_FIELD(instruction_i, GemmWgtFactorOut));
  assign loops_o.wgt_factor_in = 16'(`VTA_FIELD(instruction_i, GemmWgtFactorIn));
  assign immediate_o = `VTA_FIELD(instruction_i, AluImm);
  assign unused_bits = ^instruction_i;

  vta_pkg::plan_t plan;
  logic may_pair, inner_can_pair, outer_can_pair, outer_wastes_less;

  always_comb begin
    plan.uses_gemm = is_gemm_with || (!is_alu && !`VTA_FIELD(instruction_i, GemmReset));
    plan.uses_source = is_alu && !`VTA_FIELD(instruction_i, AluUseImm);

    if (is_gemm_with) begin
      plan.lane_op =
          `VTA_FIELD(instruction_i, GemmWithTakesMax) ? vta_pkg::LaneMax : vta_pkg::LaneAssign;
    end else if (!is_alu) begin
      plan.lane_op = plan.uses_gemm ? vta_pkg::LaneAdd : vta_pkg::LaneZero;
    end else begin
      case (`VTA_FIELD(instruction_i, AluAluOpcode))
        vta_isa_pkg::AluMin: plan.lane_op = vta_pkg::LaneMin;
        vta_isa_pkg::AluMax: plan.lane_op = vta_pkg::LaneMax;
        vta_isa_pkg::AluAdd: plan.lane_op = vta_pkg::LaneAdd;
        vta_isa_pkg::AluShr: plan.lane_op = vta_pkg::LaneShift;
        default: plan.lane_op = vta_pkg::LaneProduct;
      endcase
    end

    plan.holds_source = plan.uses_source && plan.lane_op != vta_pkg::LaneProduct
        && loops_o.src_factor_in == '0 && 17'(loops_o.uop_bgn) + 1'b1 == loops_o.uop_end;

    may_pair = Banks == 2 && plan.lane_op != vta_pkg::LaneProduct;
    inner_can_pair = may_pair && loops_o.iter_in != 14'd1 && loops_o.dst_factor_in[0]
        && (plan.uses_gemm ? loops_o.wgt_factor_in == '0 : !plan.uses_source || plan.holds_source);
    outer_can_pair = may_pair && loops_o.iter_out != 14'd1 && loops_o.dst_factor_out[0]
        && (plan.uses_gemm ? loops_o.wgt_factor_out == '0 : !plan.uses_source);

    // An odd extent ends on a single iteration, which matters less in a longer loop.
    outer_wastes_less = loops_o.iter_in[0]
        && (!loops_o.iter_out[0] || loops_o.iter_out > loops_o.iter_in);
    plan.pairs_outer = outer_can_pair && (!inner_can_pair || outer_wastes_less);
    plan.pairs_inner = inner_can_pair && !plan.pairs_outer;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) plan_o <= '0;
    else if (start_i) plan_o <= plan;
  end

endmodule
