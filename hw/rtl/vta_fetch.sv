// The fetch module: reads a launch's instructions a burst at a time, refuses the illegal ones, and
// sends the others to their modules in order, one a cycle.
module vta_fetch #(
    parameter int LogUopDepth = 13,
    parameter int LogInpDepth = 11,
    parameter int LogWgtDepth = 10,
    parameter int LogAccDepth = 11,
    parameter int BusBytes = 8
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic             enable_i,    // the host has started a launch
    input  logic      [31:0] count_i,
    input  logic      [31:0] address_i,
    input  logic             stop_i,
    output logic             finished_o,
    output vta_pkg::report_t report_o,

    output vta_pkg::burst_t                  burst_o,
    input  logic                             accept_i,
    input  vta_pkg::beat_t                   beat_i,
    input  logic            [8*BusBytes-1:0] data_i,

    // Each is {store, compute, load}.
    output logic [                   2:0] push_o,
    input  logic [                   2:0] full_i,
    output logic [                 127:0] instruction_o,
    output logic [vta_pkg::IndexBits-1:0] index_o
);

  vta_pkg::burst_t burst;
  logic [127:0] fetched;
  logic [3:0] fault_q;
  logic launched_q, launch, halted;
  vta_pkg::reader_t reader;
  logic empty, unused_full, head_valid, head_error, has_room, dispatch, drained, unreadable;

  assign halted = stop_i || fault_q != '0;
  assign launch = enable_i && !launched_q && !halted;

  // The buffer holds the longest burst, and the next is asked for once it is empty.
  assign has_room = empty && !reader.outstanding && !reader.valid;
  assign burst_o = has_room ? burst : '0;

  vta_reader #(
      .ElementBytes(16),
      .BusBytes(BusBytes),
      .ColumnBits(32)
  ) i_reader (
      .clk_i,
      .rst_ni,
      .start_i(launch),
      .base_i(address_i),
      .first_i(32'd0),
      .rows_i(16'd1),
      .columns_i(count_i),
      .stride_i(16'd0),
      .stop_i(halted),
      .burst_o(burst),
      .accept_i(accept_i && has_room),
      .beat_i,
      .data_i,
      .clear_i(1'b0),
      .element_o(fetched),
      .state_o(reader)
  );

  logic [2:0] fetched_destination, destination;
  logic fetched_legal, legal, blocked;

  // An instruction is decoded on its way into the buffer, where there is time to spare.
  vta_route #(
      .LogUopDepth(LogUopDepth),
      .LogInpDepth(LogInpDepth),
      .LogWgtDepth(LogWgtDepth),
      .LogAccDepth(LogAccDepth)
  ) i_route (
      .instruction_i(fetched),
      .legal_o(fetched_legal),
      .destination_o(fetched_destination)
  );

  vta_fifo #(
      .Width(133),
      .Depth(vta_pkg::MaxBurstBeats)
  ) i_buffer (
      .clk_i,
      .rst_ni,
      .push_i (reader.valid),
      .data_i ({reader.error, fetched_legal, fetched_destination, fetched}),
      .full_o (unused_full),
      .empty_o(empty),
      .valid_o(head_valid),
      .data_o ({head_error, legal, destination, instruction_o}),
      .pop_i  (dispatch)
  );

  assign blocked = head_valid && !head_error && legal && (destination & full_i) != '0;
  assign dispatch = head_valid && !head_error && legal && !blocked && !halted;
  assign push_o = dispatch ? destination : '0;

  assign drained = launched_q && !reader.busy && !reader.valid && empty && !halted;
  assign finished_o = drained && !reader.overflow;
  assign unreadable = (head_valid && head_error) || (drained && reader.overflow);

  always_ff @(posedge clk_i) begin
    if (launch) index_o <= '0;
    else if (dispatch) index_o <= index_o + 1'b1;

    if (!rst_ni) begin
      launched_q <= 1'b0;
      fault_q <= '0;
    end else if (!halted) begin
      if (launch || finished_o) launched_q <= launch;
      if (unreadable) fault_q <= vta_isa_pkg::FaultDramRange;
      else if (head_valid && !legal) fault_q <= vta_isa_pkg::FaultIllegalInstruction;
    end
  end

  assign report_o.running = launch || reader.outstanding || (launched_q && !halted && !blocked);
  assign report_o.active = reader.busy;
  assign report_o.pending = launched_q;
  assign report_o.fault = fault_q;
  assign report_o.index = index_o;

  logic unused_wait;
  assign unused_wait = reader.memory_wait;

endmodule
