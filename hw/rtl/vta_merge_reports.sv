// Two reports as one. Its index is that of the earlier fault or, with no fault, of the earlier
// pending instruction.
module vta_merge_reports (
    input  vta_pkg::report_t a_i,
    input  vta_pkg::report_t b_i,
    output vta_pkg::report_t merged_o
);

  logic a_first;

  assign a_first = {a_i.fault == '0, !a_i.pending, a_i.index}
      < {b_i.fault == '0, !b_i.pending, b_i.index};

  assign merged_o.running = a_i.running || b_i.running;
  assign merged_o.active = a_i.active || b_i.active;
  assign merged_o.pending = a_i.pending || b_i.pending;
  assign merged_o.fault = a_first ? a_i.fault : b_i.fault;
  assign merged_o.index = a_first ? a_i.index : b_i.index;

endmodule
