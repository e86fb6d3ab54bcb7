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

  // The report of the lowest rank wins: a fault before a pending instruction, and then by index.
  logic [vta_pkg::IndexBits+1:0] fetch, load, compute, store;

  assign fetch = {fetch_i.fault == '0, !fetch_i.pending, fetch_i.index};
  assign load = {load_i.fault == '0, !load_i.pending, load_i.index};
  assign compute = {compute_i.fault == '0, !compute_i.pending, compute_i.index};
  assign store = {store_i.fault == '0, !store_i.pending, store_i.index};

  // All pairs are compared at once, since two rounds of comparisons would take too long.
  vta_pkg::report_t first, core;

  always_comb begin
    if (fetch < load && fetch < compute && fetch < store) first = fetch_i;
    else if (load < compute && load < store) first = load_i;
    else if (compute < store) first = compute_i;
    else first = store_i;
  end

  // The flags are those of any of the four.
  assign core = fetch_i | load_i | compute_i | store_i;

  logic unused_bits;
  assign unused_bits = ^{first.running, first.active, first.pending, core.fault, core.index};

  assign running_o = core.running || flush_o;

  always_ff @(posedge clk_i) begin
    was_running_o <= rst_ni && running_o;
    pending_o <= core.pending;
    fault_o <= core_rst_no ? first.fault : '0;
    index_o <= core.pending ? first.index : '0;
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
