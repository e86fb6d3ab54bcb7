// Cuts rows of elements in DRAM into AXI bursts, one a cycle, and counts those outstanding.
//
// A burst ends with its row or at a multiple of 16 beats in the address space, which also keeps it
// inside a 4 KiB page. With Parts > 1 it covers only its own slice of each element, and other
// instances, on other ports, cover the rest.
module vta_bursts #(
    parameter int ElementBytes = 16,
    parameter int BeatBytes = 8,
    parameter int Parts = 1,
    parameter int Part = 0,
    parameter int ColumnBits = 16,
    parameter int MaxOutstanding = 8  // a power of two
) (
    input logic clk_i,
    input logic rst_ni,

    // The shape must stay as it is from start_i until busy_o falls.
    input logic                  start_i,
    input logic [          31:0] base_i,     // bytes, a multiple of the element size
    input logic [          31:0] first_i,    // elements from the base
    input logic [          15:0] rows_i,
    input logic [ColumnBits-1:0] columns_i,
    input logic [          15:0] stride_i,
    input logic                  stop_i,     // give up the bursts that are not yet requested

    output vta_pkg::burst_t burst_o,
    input  logic            accept_i,   // the burst on offer, if any, is taken
    input  logic            complete_i, // the oldest outstanding burst has ended

    output logic busy_o,
    output logic outstanding_o,
    output logic overflow_o      // it stopped at the end of the 32-bit address space
);

  localparam int PartBytes = ElementBytes / Parts;
  localparam int PartBeats = PartBytes / BeatBytes;
  localparam int LogElementBytes = $clog2(ElementBytes);
  localparam int LogBeatBytes = $clog2(BeatBytes);
  localparam int LogPartBeats = $clog2(PartBeats);
  localparam int BurstBeats = Parts > 1 && PartBeats < vta_pkg::MaxBurstBeats ?
      PartBeats : vta_pkg::MaxBurstBeats;

  // Positions count this instance's beats from address 0. The sum of a base, a first element and a
  // stride fits in 34 bits of elements, so that nothing wraps before it is found out of range.
  localparam int PositionBits = 34 + LogPartBeats;
  localparam int LeftBits = ColumnBits + LogPartBeats;
  localparam int CountBits = $clog2(MaxOutstanding) + 1;

  logic active_q;
  logic [PositionBits-1:0] position_q, row_q;
  logic [LeftBits-1:0] beats_left_q;
  logic [15:0] rows_left_q;
  logic [CountBits-1:0] outstanding_q;
  logic in_range, may_request, ends_row, taken;

  function automatic logic [PositionBits-1:0] in_beats(input logic [33:0] elements);
    in_beats = PositionBits'(elements) << LogPartBeats;
  endfunction

  // The beats from a position to the next boundary.
  function automatic logic [4:0] room(input logic [4:0] position);
    room = 5'(BurstBeats) - (position & 5'(BurstBeats - 1));
  endfunction

  assign in_range = position_q >> (32 - LogElementBytes + LogPartBeats) == '0;
  assign may_request = !outstanding_q[CountBits-1];
  assign ends_row = beats_left_q <= LeftBits'(room(position_q[4:0]));

  always_comb begin
    burst_o = '0;
    if (active_q && in_range && may_request) begin
      burst_o.valid = 1'b1;
      burst_o.address = 32'(position_q >> LogPartBeats) << LogElementBytes | 32'(Part * PartBytes)
          | (position_q[31:0] & 32'(PartBeats - 1)) << LogBeatBytes;
      burst_o.length = ends_row ? 4'(beats_left_q - 1'b1) : 4'(room(position_q[4:0]) - 1'b1);
      burst_o.size = 3'(LogBeatBytes);
    end
  end

  assign taken = burst_o.valid && accept_i;
  assign outstanding_o = outstanding_q != '0;
  assign busy_o = active_q || outstanding_o;

  task automatic begin_row(input logic [PositionBits-1:0] position, input logic [15:0] rows);
    position_q <= position;
    row_q <= position;
    beats_left_q <= LeftBits'(columns_i) << LogPartBeats;
    rows_left_q <= rows;
  endtask

  // start_i and accept_i come late in the cycle, so neither chooses a value for these wide
  // registers. They follow the inputs while idle, and are ready whenever the start comes.
  always_ff @(posedge clk_i) begin
    if (!active_q) begin
      begin_row(in_beats(34'(first_i) + (34'(base_i) >> LogElementBytes)), rows_i);
    end else if (taken) begin
      if (ends_row) begin
        begin_row(row_q + in_beats(34'(stride_i)), rows_left_q - 1'b1);
      end else begin
        position_q   <= position_q + PositionBits'(room(position_q[4:0]));
        beats_left_q <= beats_left_q - LeftBits'(room(position_q[4:0]));
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      active_q <= rows_i != '0 && columns_i != '0;
    end else if (active_q) begin
      if (stop_i || !in_range || (taken && ends_row && rows_left_q == 16'd1)) active_q <= 1'b0;
      if (!in_range) overflow_o <= 1'b1;
    end
    if (taken != complete_i) outstanding_q <= taken ? outstanding_q + 1'b1 : outstanding_q - 1'b1;

    if (!rst_ni) begin
      active_q <= 1'b0;
      overflow_o <= 1'b0;
      outstanding_q <= '0;
    end
  end

`ifndef SYNTHESIS
  starts_when_idle :
  assert property (@(posedge clk_i) disable iff (!rst_ni) start_i |-> !busy_o);
  response_was_requested :
  assert property (@(posedge clk_i) disable iff (!rst_ni) complete_i |-> outstanding_o);
  burst_stays_in_page :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      burst_o.valid |-> 32'(burst_o.address[11:0]) + (32'(burst_o.length) << LogBeatBytes) < 4096);
`endif

endmodule
