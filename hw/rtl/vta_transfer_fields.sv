`include "vta_fields.svh"

// Unpacks a LOAD or STORE.
module vta_transfer_fields (
    input  logic               [127:0] instruction_i,
    output vta_pkg::transfer_t         transfer_o
);

  assign transfer_o.sram_base = `VTA_FIXED_FIELD(instruction_i, SramBase);
  assign transfer_o.dram_base = `VTA_FIXED_FIELD(instruction_i, DramBase);
  assign transfer_o.y_size = `VTA_FIXED_FIELD(instruction_i, YSize);
  assign transfer_o.x_size = `VTA_FIXED_FIELD(instruction_i, XSize);
  assign transfer_o.x_stride = `VTA_FIXED_FIELD(instruction_i, XStride);
  assign transfer_o.y_pad_0 = `VTA_FIXED_FIELD(instruction_i, YPad0);
  assign transfer_o.y_pad_1 = `VTA_FIXED_FIELD(instruction_i, YPad1);
  assign transfer_o.x_pad_0 = `VTA_FIXED_FIELD(instruction_i, XPad0);
  assign transfer_o.x_pad_1 = `VTA_FIXED_FIELD(instruction_i, XPad1);

  logic unused_bits;
  assign unused_bits = ^instruction_i;

endmodule
