// Makes bytes of accumulators on their way to DRAM, a beat a cycle, and holds the parameter buffer.
// docs/extension.md says what it computes. Counted from the cycle after a beat's read:
//
//   stage 0         keep what was read, and read the channels' records
//   stages 1 to 6   vta_scale_lane
//   stages 7 to 10  vta_add_lane
//   stage 11        vta_table_lane
//
// All stages move together, on enable_i. The buffer is in LUTs, since block RAM is all but used up.
module vta_requantiser #(
    parameter int Lanes = 16,
    parameter int Block = 16,
    parameter int BeatBytes = 8,
    localparam int LogLanes = $clog2(Lanes),
    localparam int CopyBits = vta_pkg::CopyBits
) (
    input logic clk_i,
    input logic enable_i,

    // LOAD, at any time.
    input vta_pkg::param_write_t param_i,

    // These stay the same throughout a STORE.
    input logic adds_i,
    input logic uses_table_i,

    // Stage 0. An element's addends come in the cycle after its sums, and both serve all its beats.
    input logic [CopyBits*Lanes-1:0] copies_i,
    input logic                      has_sums_i,
    input logic                      has_addends_i,
    input logic [      LogLanes-1:0] first_lane_i,   // of the beat, in its element
    input logic [               4:0] block_i,        // of channels

    output logic [8*BeatBytes-1:0] beat_o  // RequantiserLatency stages later
);

  // Each lane of a beat has a bank of channels. Lanes that are Block apart share theirs.
  localparam int Banks = Block < BeatBytes ? Block : BeatBytes;
  localparam int LogBanks = $clog2(Banks);
  localparam int LogBlock = $clog2(Block);
  localparam int TableIndex = vta_isa_pkg::ChannelBlocks * Block;
  localparam int SettingsIndex = TableIndex + vta_isa_pkg::TableRecords;
  localparam int LogRows = $clog2(TableIndex) - LogBanks;

  // From an addend's choice in stage 2 to its multiplication in stage 6.
  localparam int AddendDelay = 4;

  logic writes_channel, writes_table, writes_settings;
  logic [15:0] write_index;
  logic [63:0] record;

  assign write_index = param_i.index;
  assign record = param_i.record;
  assign writes_channel = param_i.valid && write_index < 16'(TableIndex);
  assign writes_settings = param_i.valid && write_index >= 16'(SettingsIndex);
  assign writes_table = param_i.valid && !writes_channel && !writes_settings;

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    logic [63:0] channel;

    vta_ram #(
        .Width(64),
        .LogDepth(LogRows),
        .Style("distributed")
    ) i_channels (
        .clk_i,
        .write_i(writes_channel && write_index[LogBanks-1:0] == LogBanks'(bank)),
        .write_index_i(write_index[LogBanks+:LogRows]),
        .write_data_i(record),
        .read_i(enable_i),
        .read_index_i(LogRows'({block_i, first_lane_i[LogBlock-1:0]} >> LogBanks)),
        .read_data_o(channel)
    );
  end

  vta_pkg::addition_t addition;
  logic [1:0] rounding;
  logic [7:0] lowest, highest;

  vta_settings i_settings (
      .clk_i,
      .write_i(writes_settings),
      .write_index_i(write_index[0]),
      .record_i(record),
      .enable_i,
      .adds_i,
      .rounding_o(rounding),
      .lowest_o(lowest),
      .highest_o(highest),
      .addition_o(addition)
  );

  logic [32*Lanes-1:0] sums_q;  // in whole words, so that choosing a beat is a plain multiplexer
  logic [8*Lanes-1:0] addends_q;
  logic [LogLanes-1:0] sums_beat_q, addends_beat_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        if (has_sums_i) sums_q[32*lane+:32] <= 32'(copies_i[CopyBits*lane+:CopyBits]);
        if (has_addends_i) addends_q[8*lane+:8] <= copies_i[CopyBits*lane+:8];
      end
      addends_beat_q <= sums_beat_q;
      sums_beat_q <= first_lane_i >> $clog2(BeatBytes);
    end
  end

  for (genvar lane = 0; lane < BeatBytes; lane++) begin : gen_lane
    logic [8*AddendDelay-1:0] waiting_addends_q;
    logic [7:0] scaled, added;

    always_ff @(posedge clk_i) begin
      if (enable_i) begin
        waiting_addends_q <= {
          waiting_addends_q[8*(AddendDelay-1)-1:0], addends_q[8*(BeatBytes*addends_beat_q+lane)+:8]
        };
      end
    end

    vta_scale_lane i_scale (
        .clk_i,
        .enable_i,
        .copy_i(sums_q[32*(BeatBytes*sums_beat_q+lane)+:CopyBits]),
        .channel_i(gen_bank[lane%Banks].channel),
        .rounding_i(rounding),
        .lowest_i(lowest),
        .highest_i(highest),
        .byte_o(scaled)
    );

    vta_add_lane i_add (
        .clk_i,
        .enable_i,
        .addend_i(waiting_addends_q[8*(AddendDelay-1)+:8]),
        .byte_i(scaled),
        .addition_i(addition),
        .byte_o(added)
    );

    vta_table_lane i_table (
        .clk_i,
        .enable_i,
        .write_i(writes_table),
        .write_index_i(write_index[4:0]),
        .record_i(record),
        .uses_table_i,
        .byte_i(added),
        .byte_o(beat_o[8*lane+:8])
    );
  end

`ifndef SYNTHESIS
  read_has_one_purpose :
  assert property (@(posedge clk_i) enable_i |-> !(has_sums_i && has_addends_i));
`endif

endmodule
