// The store module: writes the low bytes of accumulators to DRAM, one beat a cycle:
//
//   take a burst -> read the element -> select the beat -> W channel
//
// It is busy until the last write response, or a reader that gets its token could see old data.
module vta_store #(
    parameter int Lanes = 16,
    parameter int LogAccDepth = 11,
    parameter int BusBytes = 8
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
    input  logic [    8*Lanes-1:0] out_data_i,

    output vta_pkg::write_request_t                   axi_request_o,
    input  vta_pkg::write_response_t                  axi_response_i,
    output logic                     [8*BusBytes-1:0] axi_wdata_o,
    output logic                     [  BusBytes-1:0] axi_wstrb_o
);

  localparam int BeatBytes = Lanes < BusBytes ? Lanes : BusBytes;
  localparam int LogLanes = $clog2(Lanes);
  localparam int LogBusBytes = $clog2(BusBytes);

  // A byte's place in the buffer. The first element past it stops the store long before this wraps.
  localparam int PlaceBits = 18 + LogLanes;

  vta_pkg::transfer_t transfer;
  vta_pkg::burst_t burst, burst_q;
  logic accept, advance, busy, outstanding, overflow, sram_fault_q, bus_error_q, wvalid_q, wlast_q;
  logic address_taken, write_failed;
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
      && (beats_left_q == 5'd0 || (beats_left_q == 5'd1 && advance));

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

  logic [PlaceBits-1:0] place_q;
  logic [LogBusBytes-1:0] lane_q;
  logic in_range;

  assign out_read_o = beats_left_q != '0 && advance;
  assign out_index_o = place_q[LogLanes+:LogAccDepth];
  assign in_range = place_q >> (LogLanes + LogAccDepth) == '0;

  always_ff @(posedge clk_i) begin
    if (start_i) place_q <= PlaceBits'(transfer.sram_base) << LogLanes;
    else if (out_read_o) place_q <= place_q + PlaceBits'(BeatBytes);

    if (!rst_ni) begin
      beats_left_q <= '0;
    end else if (burst.valid && accept) begin
      beats_left_q <= 5'(burst.length) + 1'b1;
      lane_q <= burst.address[LogBusBytes-1:0];
    end else if (out_read_o) begin
      beats_left_q <= beats_left_q - 1'b1;
      lane_q <= lane_q + LogBusBytes'(BeatBytes);
    end
  end

  // A burst that is announced must be sent. Past the end of the buffer its strobes are low.
  logic select_valid_q, select_last_q;
  logic [LogLanes-1:0] select_byte_q;
  logic [BusBytes-1:0] select_strobes_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      wvalid_q <= 1'b0;
      select_valid_q <= 1'b0;
    end else if (advance) begin
      wvalid_q <= select_valid_q;
      select_valid_q <= out_read_o;
    end
    if (advance && select_valid_q) begin
      axi_wdata_o <= {(BusBytes / BeatBytes) {
        out_data_i[8*BeatBytes*(32'(select_byte_q)/BeatBytes)+:8*BeatBytes]
      }};
      axi_wstrb_o <= select_strobes_q;
      wlast_q <= select_last_q;
    end
    if (out_read_o) begin
      select_byte_q <= place_q[LogLanes-1:0];
      select_strobes_q <= in_range ? BusBytes'({BeatBytes{1'b1}}) << lane_q : '0;
      select_last_q <= beats_left_q == 5'd1;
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
    stored_o <= out_read_o && in_range && place_q[LogLanes-1:0] == '0;
  end

  assign progress_o.busy = busy;
  assign progress_o.memory_wait = (burst.valid || outstanding) && !(wvalid_q && advance);
  assign progress_o.sram_fault = sram_fault_q;
  assign progress_o.dram_fault = bus_error_q || overflow;

  // Fetch has refused any STORE with padding.
  logic unused_padding;
  assign unused_padding = ^{transfer.y_pad_0, transfer.y_pad_1, transfer.x_pad_0, transfer.x_pad_1};

`ifndef SYNTHESIS
  address_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      burst_q.valid && !address_taken |=> $stable(burst_q));
  beat_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      !advance |=> wvalid_q && $stable({axi_wdata_o, axi_wstrb_o, wlast_q}));
  beats_belong_to_a_burst :
  assert property (@(posedge clk_i) disable iff (!rst_ni) wvalid_q |-> outstanding);
`endif

endmodule
