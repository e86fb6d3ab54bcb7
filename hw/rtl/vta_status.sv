// Sums up the reports of fetch, load, compute and store. The outputs change together, so that a
// host that sees the core stop also sees why.
module vta_status (
    input logic clk_i,
    input logic rst_ni,

    input vta_pkg::report_t fetch_i,
    input vta_pkg::report_t load_i,
    input vta_pkg::report_t compute_i,
    input vta_pkg::report_t store_i,

    input  logic reset_request_i,
    output logic flush_o,          // everything must let go of the bus
    output logic core_rst_no,      // and is then reset

    output logic                          running_o,  // in this very cycle
    output logic                          was_running_o,
    output logic                          pending_o,
    output logic [                   3:0] fault_o,
    output logic [vta_pkg::IndexBits-1:0] index_o
);

  vta_pkg::report_t front, back, core;

  vta_merge_reports i_front (
      .a_i(fetch_i),
      .b_i(load_i),
      .merged_o(front)
  );

  vta_merge_reports i_back (
      .a_i(compute_i),
      .b_i(store_i),
      .merged_o(back)
  );

  vta_merge_reports i_core (
      .a_i(front),
      .b_i(back),
      .merged_o(core)
  );

  assign running_o = core.running || flush_o;

  always_ff @(posedge clk_i) begin
    was_running_o <= rst_ni && running_o;
    pending_o <= core.pending;
    fault_o <= core_rst_no ? core.fault : '0;
    index_o <= core.pending ? core.index : '0;
  end

  // The modules take a cycle to notice a flush, and until then may start something new.
  logic noticed_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      flush_o <= 1'b0;
      noticed_q <= 1'b0;
      core_rst_no <= 1'b0;
    end else begin
      flush_o <= reset_request_i || (flush_o && core_rst_no);
      noticed_q <= flush_o && core_rst_no;
      core_rst_no <= !(flush_o && noticed_q && !core.active && core_rst_no);
    end
  end

endmodule
