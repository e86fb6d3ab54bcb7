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

// The fields of every LOAD and STORE, opcode and tokens included, are the same in every
// configuration. The second form is for those of a plain one.
`define VTA_FIXED_FIELD_OF(word, name) `VTA_FIELD_IN(word, name, 0, 0, 0, 0)
`define VTA_FIXED_FIELD(word, name) `VTA_FIELD_IN(word, Transfer``name, 0, 0, 0, 0)

// A field of a record of the parameter buffer, such as Bias.
`define VTA_RECORD_FIELD(record, name) \
    record[vta_isa_pkg::Record``name``Lsb+:vta_isa_pkg::Record``name``Bits]

`endif
