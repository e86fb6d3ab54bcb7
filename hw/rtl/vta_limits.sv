// Stops elaboration, with the reason, on parameters that the core cannot be built with.
module vta_limits #(
    parameter int Block = 16,
    parameter int LogUopDepth = 13,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int LogAccDepth = 11,
    parameter int Banks = 1,
    parameter int BusBytes = 8
) ();

  function automatic bit is_depth(input int log_depth);
    is_depth = log_depth >= 1 && log_depth <= 16;
  endfunction

  function automatic int end_of(input int field);
    end_of = vta_isa_pkg::field_lsb(field, LogUopDepth, LogInpDepth, LogWgtDepth, LogAccDepth)
        + vta_isa_pkg::field_width(field, LogUopDepth, LogInpDepth, LogWgtDepth, LogAccDepth);
  endfunction

  if (BusBytes != 8 && BusBytes != 16) begin : gen_bus
    $error("BUS_BITS must be 64 or 128");
  end
  if (Block < 2) begin : gen_block
    $error("LOG_BLOCK must be at least 1, since lanes multiply in pairs");
  end
  if (!is_depth(LogUopDepth) || !is_depth(LogInpDepth) || !is_depth(LogWgtDepth)
      || !is_depth(LogAccDepth) || !is_depth(LogAccDepth - $clog2(Banks))) begin : gen_depths
    $error("each buffer must hold from 2 to 65536 elements, and each accumulator bank 2 or more");
  end
  if (end_of(vta_isa_pkg::FieldUopWgt) > 32 || end_of(vta_isa_pkg::FieldGemmWgtFactorIn) > 128
      || end_of(vta_isa_pkg::FieldAluImm) > 128) begin : gen_fields
    $error("the buffers are too deep for the fields of an instruction or micro-op");
  end

endmodule
