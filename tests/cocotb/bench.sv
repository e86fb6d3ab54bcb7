// vta_core with each AXI port under a name of its own, and the constant signals that
// cocotbext-axi expects. Read ports that the core does not have stay idle.

// A rule that the library does not check: an offer stays as it is until it is taken.
`define HOLDS(channel, payload) \
  assert property (@(posedge clk) disable iff (rst) \
      channel``valid && !channel``ready |=> channel``valid && $stable(payload));

`define READ_PORT(p) \
  logic p``_arvalid, p``_arready, p``_rvalid, p``_rready, p``_rlast; \
  logic [1:0] p``_arid, p``_rid, p``_rresp; \
  logic [31:0] p``_araddr; \
  logic [7:0] p``_arlen; \
  logic [2:0] p``_arsize; \
  logic [BUS_BITS-1:0] p``_rdata; \
  wire [1:0] p``_arburst = 2'b01; \
  `HOLDS(p``_ar, {p``_arid, p``_araddr, p``_arlen, p``_arsize})

// Port 0 is in the low bits, so a core with one port uses only those.
`define ALL(signal) {m3_``signal, m2_``signal, m1_``signal, m0_``signal}

module bench #(
    parameter int FAST = 0,
    parameter int BUS_BITS = 64
);

  // Not ports: Verilator keeps two copies of one, and cocotb can find the copy that has no effect.
  logic clk, rst;

  logic s_awvalid, s_awready, s_wvalid, s_wready, s_bvalid, s_bready;
  logic s_arvalid, s_arready, s_rvalid, s_rready;
  logic [13:0] s_awaddr, s_araddr;
  logic [31:0] s_wdata, s_rdata;
  logic [3:0] s_wstrb;
  logic [1:0] s_bresp, s_rresp;

  `READ_PORT(m0)
  `READ_PORT(m1)
  `READ_PORT(m2)
  `READ_PORT(m3)

  logic m0_awvalid, m0_awready, m0_wvalid, m0_wready, m0_wlast, m0_bvalid, m0_bready, m0_bid;
  logic [31:0] m0_awaddr;
  logic [7:0] m0_awlen;
  logic [2:0] m0_awsize;
  logic [BUS_BITS-1:0] m0_wdata;
  logic [BUS_BITS/8-1:0] m0_wstrb;
  logic [1:0] m0_bresp;
  wire m0_awid = 1'b0;
  wire [1:0] m0_awburst = 2'b01;

  `HOLDS(s_b, s_bresp)
  `HOLDS(s_r, {s_rdata, s_rresp})
  `HOLDS(m0_aw, {m0_awaddr, m0_awlen, m0_awsize})
  `HOLDS(m0_w, {m0_wdata, m0_wstrb, m0_wlast})

  vta_core #(
      .FAST(FAST),
      .BUS_BITS(BUS_BITS)
  ) i_core (
      .clk_i(clk),
      .rst_ni(!rst),
      .s_axi_awvalid(s_awvalid),
      .s_axi_awready(s_awready),
      .s_axi_awaddr(s_awaddr),
      .s_axi_wvalid(s_wvalid),
      .s_axi_wready(s_wready),
      .s_axi_wdata(s_wdata),
      .s_axi_wstrb(s_wstrb),
      .s_axi_bvalid(s_bvalid),
      .s_axi_bready(s_bready),
      .s_axi_bresp(s_bresp),
      .s_axi_arvalid(s_arvalid),
      .s_axi_arready(s_arready),
      .s_axi_araddr(s_araddr),
      .s_axi_rvalid(s_rvalid),
      .s_axi_rready(s_rready),
      .s_axi_rdata(s_rdata),
      .s_axi_rresp(s_rresp),
      .m_axi_arvalid(`ALL(arvalid)),
      .m_axi_arready(`ALL(arready)),
      .m_axi_arid(`ALL(arid)),
      .m_axi_araddr(`ALL(araddr)),
      .m_axi_arlen(`ALL(arlen)),
      .m_axi_arsize(`ALL(arsize)),
      .m_axi_rvalid(`ALL(rvalid)),
      .m_axi_rready(`ALL(rready)),
      .m_axi_rid(`ALL(rid)),
      .m_axi_rdata(`ALL(rdata)),
      .m_axi_rresp(`ALL(rresp)),
      .m_axi_rlast(`ALL(rlast)),
      .m_axi_awvalid(m0_awvalid),
      .m_axi_awready(m0_awready),
      .m_axi_awaddr(m0_awaddr),
      .m_axi_awlen(m0_awlen),
      .m_axi_awsize(m0_awsize),
      .m_axi_wvalid(m0_wvalid),
      .m_axi_wready(m0_wready),
      .m_axi_wdata(m0_wdata),
      .m_axi_wstrb(m0_wstrb),
      .m_axi_wlast(m0_wlast),
      .m_axi_bvalid(m0_bvalid),
      .m_axi_bready(m0_bready),
      .m_axi_bresp(m0_bresp)
  );

endmodule
