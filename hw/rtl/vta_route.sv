`include "vta_fields.svh"

// Says whether an instruction is legal, and which module runs it.
module vta_route #(
    parameter int LogUopDepth = 13,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int LogAccDepth = 11
) (
    input  logic [127:0] instruction_i,
    output logic         legal_o,
    output logic [  2:0] destination_o  // one of {store, compute, load}
);

  logic [2:0] opcode, memory;
  logic only_tokens, padded, requantises, to_load, to_store, unused_bits;

  assign opcode = `VTA_FIXED_FIELD(instruction_i, Opcode);
  assign memory = `VTA_FIXED_FIELD(instruction_i, Memory);
  assign only_tokens = `VTA_FIXED_FIELD(instruction_i, XSize) == '0;
  assign padded = {
    `VTA_FIXED_FIELD(instruction_i, YPad0), `VTA_FIXED_FIELD(instruction_i, YPad1),
    `VTA_FIXED_FIELD(instruction_i, XPad0), `VTA_FIXED_FIELD(instruction_i, XPad1)
  } != '0;
  assign requantises = memory >= 3'(vta_isa_pkg::StoreRequantises)
      && `VTA_FIXED_FIELD_OF(instruction_i, RequantiseScalesStep) <= vta_isa_pkg::StepElement;

  always_comb begin
    case (opcode)
      vta_isa_pkg::OpLoad: legal_o = only_tokens || memory != vta_isa_pkg::MemOut;
      vta_isa_pkg::OpFilledLoad: legal_o = only_tokens || memory == vta_isa_pkg::MemInp;
      vta_isa_pkg::OpStore: begin
        legal_o = only_tokens || (memory == vta_isa_pkg::MemOut && !padded) || requantises;
      end
      vta_isa_pkg::OpAlu: legal_o = `VTA_FIELD(instruction_i, AluAluOpcode) <= vta_isa_pkg::AluMul;
      vta_isa_pkg::OpGemm, vta_isa_pkg::OpGemmWith, vta_isa_pkg::OpFinish: legal_o = 1'b1;
      default: legal_o = 1'b0;
    endcase
  end

  assign to_load = (opcode == vta_isa_pkg::OpLoad || opcode == vta_isa_pkg::OpFilledLoad)
      && (memory == vta_isa_pkg::MemInp || memory == vta_isa_pkg::MemWgt
          || (memory == vta_isa_pkg::MemDiag && !only_tokens));
  assign to_store = opcode == vta_isa_pkg::OpStore;
  assign destination_o = {to_store, !to_load && !to_store, to_load};

  assign unused_bits = ^instruction_i;

endmodule
