// The store module: writes a byte for each lane of the accumulators to DRAM, one beat a cycle:
//
//   take a burst -> read the element -> select the beat's low bytes -> W channel
//                                    -> or vta_requantiser          ->
//
// It is busy until the last write response, or a reader that gets its token could see old data.
module vta_store #(
    parameter int Lanes = 16,
    parameter int Block = 16,
    parameter int LogAccDepth = 11,
    parameter int BusBytes = 8,
    localparam int OutBits = vta_pkg::CopyBits * Lanes
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                       start_i,
    input  logic               [127:0] instruction_i,
    input  logic               [ 31:0] base_i,
    input  logic                       stop_i,
    output vta_pkg::progress_t         progress_o,
    output logic                       stored_o,       // an element has been sent

    output logic                   out_read_o,
    output logic [LogAccDepth-1:0] out_index_o,
    input  logic [    OutBits-1:0] out_data_i,

    input vta_pkg::param_write_t param_i,

    output vta_pkg::write_request_t                   axi_request_o,
    input  vta_pkg::write_response_t                  axi_response_i,
    output logic                     [8*BusBytes-1:0] axi_wdata_o,
    output logic                     [  BusBytes-1:0] axi_wstrb_o
);

  localparam int BeatBytes = Lanes < BusBytes ? Lanes : BusBytes;
  localparam int LogLanes = $clog2(Lanes);
  localparam int LogBusBytes = $clog2(BusBytes);
  localparam int Latency = vta_isa_pkg::RequantiserLatency;

  vta_pkg::transfer_t transfer;
  vta_pkg::burst_t burst, burst_q;
  logic accept, advance, busy, outstanding, overflow, sram_fault_q, bus_error_q, wvalid_q, wlast_q;
  logic address_taken, write_failed, sends;
  logic [4:0] beats_left_q;

  vta_transfer_fields i_fields (
      .instruction_i,
      .transfer_o(transfer)
  );

  vta_bursts #(
      .ElementBytes(Lanes),
      .BeatBytes(BeatBytes),
      .MaxOutstanding(vta_pkg::MaxWriteBursts)
  ) i_bursts (
      .clk_i,
      .rst_ni,
      .start_i,
      .base_i,
      .first_i(transfer.dram_base),
      .rows_i(transfer.y_size),
      .columns_i(transfer.x_size),
      .stride_i(transfer.x_stride),
      .stop_i(stop_i || sram_fault_q || bus_error_q),
      .burst_o(burst),
      .accept_i(accept),
      .complete_i(axi_response_i.bvalid),
      .busy_o(busy),
      .outstanding_o(outstanding),
      .overflow_o(overflow)
  );

  assign address_taken = axi_response_i.awready;
  assign write_failed = axi_response_i.bvalid && axi_response_i.bresp != vta_pkg::AxiOkay;

  // The data stages move as one. Neither channel waits for the other's handshake within a burst.
  assign advance = !wvalid_q || axi_response_i.wready;
  assign accept = (!burst_q.valid || address_taken)
      && (beats_left_q == 5'd0 || (beats_left_q == 5'd1 && advance && sends));

  always_ff @(posedge clk_i) begin
    if (!rst_ni) burst_q <= '0;
    else if (accept) burst_q <= burst;
    else if (address_taken) burst_q.valid <= 1'b0;
  end

  assign axi_request_o.awvalid = burst_q.valid;
  assign axi_request_o.awaddr = burst_q.address;
  assign axi_request_o.awlen = 8'(burst_q.length);
  assign axi_request_o.awsize = burst_q.size;
  assign axi_request_o.wvalid = wvalid_q;
  assign axi_request_o.wlast = wlast_q;
  assign axi_request_o.bready = 1'b1;

  logic requantises, adds, uses_table, reads_sums, reads_addends, in_range;
  logic [LogLanes-1:0] first_lane;
  logic [4:0] block;
  logic [LogBusBytes-1:0] bus_lane_q;

  assign out_read_o = beats_left_q != '0 && advance;

  vta_store_walk #(
      .Lanes(Lanes),
      .BeatBytes(BeatBytes),
      .LogAccDepth(LogAccDepth)
  ) i_walk (
      .clk_i,
      .start_i,
      .instruction_i,
      .step_i(out_read_o),
      .requantises_o(requantises),
      .adds_o(adds),
      .uses_table_o(uses_table),
      .index_o(out_index_o),
      .reads_sums_o(reads_sums),
      .reads_addends_o(reads_addends),
      .sends_o(sends),
      .first_lane_o(first_lane),
      .block_o(block),
      .in_range_o(in_range)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      beats_left_q <= '0;
    end else if (burst.valid && accept) begin
      beats_left_q <= 5'(burst.length) + 1'b1;
      bus_lane_q   <= burst.address[LogBusBytes-1:0];
    end else if (out_read_o && sends) begin
      beats_left_q <= beats_left_q - 1'b1;
      bus_lane_q   <= bus_lane_q + LogBusBytes'(BeatBytes);
    end
  end

  // A beat's tag is {last, writes, bus lane}. A burst that is announced must be sent, so after a
  // fault its beats go on, and write nothing.
  localparam int TagBits = 2 + LogBusBytes;

  logic read_valid_q, read_sums_q, read_addends_q, requantiser_moves;
  logic [TagBits-1:0] read_tag_q;
  logic [LogLanes-1:0] read_lane_q;
  logic [4:0] read_block_q;
  logic [Latency-1:0] delayed_valid_q;
  logic [Latency*TagBits-1:0] delayed_tags_q;
  logic [8*BeatBytes-1:0] requantised;

  assign requantiser_moves = requantises && outstanding && advance;

  vta_requantiser #(
      .Lanes(Lanes),
      .Block(Block),
      .BeatBytes(BeatBytes)
  ) i_requantiser (
      .clk_i,
      .enable_i(requantiser_moves),
      .param_i,
      .adds_i(adds),
      .uses_table_i(uses_table),
      .copies_i(out_data_i),
      .has_sums_i(read_sums_q),
      .has_addends_i(read_addends_q),
      .first_lane_i(read_lane_q),
      .block_i(read_block_q),
      .beat_o(requantised)
  );

  function automatic logic [8*BeatBytes-1:0] low_bytes(input logic [LogLanes-1:0] beat);
    logic [8*Lanes-1:0] all;
    for (int lane = 0; lane < Lanes; lane++) all[8*lane+:8] = out_data_i[vta_pkg::CopyBits*lane+:8];
    low_bytes = all[8*BeatBytes*beat+:8*BeatBytes];
  endfunction

  task automatic offer(input logic [8*BeatBytes-1:0] bytes, input logic [TagBits-1:0] tag);
    axi_wdata_o <= {(BusBytes / BeatBytes) {bytes}};
    axi_wstrb_o <= BusBytes'({BeatBytes{tag[TagBits-2]}}) << tag[LogBusBytes-1:0];
    wlast_q <= tag[TagBits-1];
  endtask

  always_ff @(posedge clk_i) begin
    if (advance) begin
      wvalid_q <= requantises ? delayed_valid_q[Latency-1] : read_valid_q;
      if (delayed_valid_q[Latency-1]) begin
        offer(requantised, delayed_tags_q[(Latency-1)*TagBits+:TagBits]);
      end else if (read_valid_q) begin
        offer(low_bytes(read_lane_q >> $clog2(BeatBytes)), read_tag_q);
      end
    end
    if (requantiser_moves) begin
      delayed_valid_q <= {delayed_valid_q[Latency-2:0], read_valid_q};
      delayed_tags_q  <= {delayed_tags_q[(Latency-1)*TagBits-1:0], read_tag_q};
    end
    if (advance) begin
      read_valid_q <= out_read_o && sends;
      read_sums_q <= out_read_o && reads_sums;
      read_addends_q <= out_read_o && reads_addends;
    end
    if (out_read_o) begin
      read_tag_q <= {beats_left_q == 5'd1, in_range && !sram_fault_q, bus_lane_q};
      read_lane_q <= first_lane;
      read_block_q <= block;
    end
    if (!rst_ni) begin
      wvalid_q <= 1'b0;
      delayed_valid_q <= '0;
      read_valid_q <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      sram_fault_q <= 1'b0;
      bus_error_q  <= 1'b0;
    end else begin
      if (out_read_o && !in_range) sram_fault_q <= 1'b1;
      if (write_failed) bus_error_q <= 1'b1;
    end
    stored_o <= out_read_o && in_range && reads_sums;
  end

  assign progress_o.busy = busy;
  assign progress_o.memory_wait = (burst.valid || outstanding) && !(wvalid_q && advance);
  assign progress_o.sram_fault = sram_fault_q;
  assign progress_o.dram_fault = bus_error_q || overflow;

  // Fetch has refused any STORE with padding, and vta_store_walk finds the accumulators.
  logic unused_fields;
  assign unused_fields = ^transfer;

`ifndef SYNTHESIS
  address_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      burst_q.valid && !address_taken |=> $stable(burst_q));
  beat_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      !advance |=> wvalid_q && $stable({axi_wdata_o, axi_wstrb_o, wlast_q}));
  beats_belong_to_a_burst :
  assert property (@(posedge clk_i) disable iff (!rst_ni) wvalid_q |-> outstanding);
  requantiser_is_empty_at_rest :
  assert property (@(posedge clk_i) disable iff (!rst_ni) !outstanding |-> delayed_valid_q == '0);
`endif

endmodule
