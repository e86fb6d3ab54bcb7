// The bits of an instruction or micro-op that hold a field of vta_isa_pkg, such as GemmIterOut.
`ifndef VTA_FIELDS_SVH
`define VTA_FIELDS_SVH

// Both bounds are spelled out, since with +: Verilator would call field_lsb in every cycle.
`define VTA_FIELD_IN(word, name, u, i, w, a) \
    word[vta_isa_pkg::field_lsb(vta_isa_pkg::Field``name, u, i, w, a) + \
         vta_isa_pkg::field_width(vta_isa_pkg::Field``name, u, i, w, a) - 1 : \
         vta_isa_pkg::field_lsb(vta_isa_pkg::Field``name, u, i, w, a)]

// In a module that has the four depths as parameters.
`define VTA_FIELD(word, name) \
    `VTA_FIELD_IN(word, name, LogUopDepth, LogInpDepth, LogWgtDepth, LogAccDepth)

// The fields of LOAD and STORE, opcode and tokens included, are the same in every configuration.
`define VTA_FIXED_FIELD(word, name) `VTA_FIELD_IN(word, Transfer``name, 0, 0, 0, 0)

`endif
