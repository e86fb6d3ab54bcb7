// Reads rows of elements from DRAM and presents each element for one cycle. It cannot be stalled:
// its client asks only for what it has room for. With Parts > 1 it reads one slice of each element.
//
// Elements narrower than the bus use narrow bursts, so that a beat never holds more than one.
module vta_reader #(
    parameter int ElementBytes = 16,
    parameter int BusBytes = 8,
    parameter int Parts = 1,
    parameter int Part = 0,
    parameter int ColumnBits = 16
) (
    input logic clk_i,
    input logic rst_ni,

    // As for vta_bursts.
    input logic                  start_i,
    input logic [          31:0] base_i,
    input logic [          31:0] first_i,
    input logic [          15:0] rows_i,
    input logic [ColumnBits-1:0] columns_i,
    input logic [          15:0] stride_i,
    input logic                  stop_i,

    output vta_pkg::burst_t                  burst_o,
    input  logic                             accept_i,
    input  vta_pkg::beat_t                   beat_i,    // ignored unless it has bursts outstanding
    input  logic            [8*BusBytes-1:0] data_i,

    input  logic                                        clear_i,   // zero element_o, for padding
    output logic             [8*ElementBytes/Parts-1:0] element_o,
    output vta_pkg::reader_t                            state_o
);

  localparam int PartBytes = ElementBytes / Parts;
  localparam int BeatBytes = PartBytes < BusBytes ? PartBytes : BusBytes;
  localparam int PartBeats = PartBytes / BeatBytes;
  localparam int BeatCountBits = PartBeats > 1 ? $clog2(PartBeats) : 1;
  localparam logic [BeatCountBits-1:0] LastBeat = BeatCountBits'(PartBeats - 1);

  logic arrives, busy, outstanding, overflow, valid_q, error_q;
  logic [BeatCountBits-1:0] beat_q;
  logic [8*BeatBytes-1:0] payload;

  assign arrives = beat_i.valid && outstanding;

  vta_bursts #(
      .ElementBytes(ElementBytes),
      .BeatBytes(BeatBytes),
      .Parts(Parts),
      .Part(Part),
      .ColumnBits(ColumnBits),
      .MaxOutstanding(vta_pkg::MaxReadBursts)
  ) i_bursts (
      .clk_i,
      .rst_ni,
      .start_i,
      .base_i,
      .first_i,
      .rows_i,
      .columns_i,
      .stride_i,
      .stop_i,
      .burst_o,
      .accept_i,
      .complete_i(arrives && beat_i.last),
      .busy_o(busy),
      .outstanding_o(outstanding),
      .overflow_o(overflow)
  );

  if (BeatBytes == BusBytes) begin : gen_full_beats
    assign payload = data_i;
  end else begin : gen_narrow_beats
    // A narrow beat travels on the byte lanes of its address, so remember where each burst begins.
    localparam int LaneBits = $clog2(BusBytes / BeatBytes);

    logic [LaneBits-1:0] first_lanes_q[vta_pkg::MaxReadBursts];
    logic [$clog2(vta_pkg::MaxReadBursts)-1:0] newest_q, oldest_q;
    logic [LaneBits-1:0] beats_q, lane;

    assign lane = first_lanes_q[oldest_q] + beats_q;
    assign payload = data_i[8*BeatBytes*lane+:8*BeatBytes];

    always_ff @(posedge clk_i) begin
      if (burst_o.valid && accept_i) begin
        first_lanes_q[newest_q] <= LaneBits'(burst_o.address >> $clog2(BeatBytes));
        newest_q <= newest_q + 1'b1;
      end
      if (arrives) begin
        beats_q <= beat_i.last ? '0 : beats_q + 1'b1;
        if (beat_i.last) oldest_q <= oldest_q + 1'b1;
      end
      if (!rst_ni) begin
        newest_q <= '0;
        oldest_q <= '0;
        beats_q  <= '0;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      element_o <= '0;
    end else if (arrives) begin
      for (int beat = 0; beat < PartBeats; beat++) begin
        if (beat_q == BeatCountBits'(beat)) element_o[8*BeatBytes*beat+:8*BeatBytes] <= payload;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    valid_q <= 1'b0;
    if (!rst_ni) begin
      beat_q  <= '0;
      error_q <= 1'b0;
    end else if (arrives) begin
      valid_q <= beat_q == LastBeat;
      beat_q  <= beat_q == LastBeat ? '0 : beat_q + 1'b1;
      if (beat_i.error) error_q <= 1'b1;
    end
  end

  assign state_o.busy = busy;
  assign state_o.outstanding = outstanding;
  assign state_o.memory_wait = busy && !beat_i.valid;
  assign state_o.valid = valid_q;
  assign state_o.error = error_q;
  assign state_o.overflow = overflow;

endmodule
