// vta_core as Vivado's block designer needs it: plain Verilog, with a whole AXI interface under one
// prefix for each port. m_axi0 reads and writes; m_axi1 to m_axi3 read, and only on the fast core.
module vta_board #(
    parameter integer LOG_BATCH = 0,
    parameter integer LOG_BLOCK = 4,
    parameter integer LOG_UOP_BUFF_SIZE = 15,
    parameter integer LOG_INP_BUFF_SIZE = 15,
    parameter integer LOG_WGT_BUFF_SIZE = 18,
    parameter integer LOG_ACC_BUFF_SIZE = 17,
    parameter integer FAST = 0,
    parameter integer BUS_BITS = 64,
    parameter integer DSP_SLICES = 220,
    parameter integer NON_SECURE = 0  // 1 for Linux on UltraScale+
) (
    (* X_INTERFACE_INFO = "xilinx.com:signal:clock:1.0 aclk CLK" *)
    (* X_INTERFACE_PARAMETER =
       "ASSOCIATED_BUSIF s_axi:m_axi0:m_axi1:m_axi2:m_axi3, ASSOCIATED_RESET aresetn" *)
    input  wire aclk,
    input  wire aresetn,
    output wire irq,

    input  wire                  s_axi_awvalid,
    output wire                  s_axi_awready,
    input  wire [          13:0] s_axi_awaddr,
    input  wire                  s_axi_wvalid,
    output wire                  s_axi_wready,
    input  wire [          31:0] s_axi_wdata,
    input  wire [           3:0] s_axi_wstrb,
    output wire                  s_axi_bvalid,
    input  wire                  s_axi_bready,
    output wire [           1:0] s_axi_bresp,
    input  wire                  s_axi_arvalid,
    output wire                  s_axi_arready,
    input  wire [          13:0] s_axi_araddr,
    output wire                  s_axi_rvalid,
    input  wire                  s_axi_rready,
    output wire [          31:0] s_axi_rdata,
    output wire [           1:0] s_axi_rresp,

    output wire                  m_axi0_awvalid,
    input  wire                  m_axi0_awready,
    output wire [           1:0] m_axi0_awid,
    output wire [          31:0] m_axi0_awaddr,
    output wire [           7:0] m_axi0_awlen,
    output wire [           2:0] m_axi0_awsize,
    output wire [           1:0] m_axi0_awburst,
    output wire [           3:0] m_axi0_awcache,
    output wire [           2:0] m_axi0_awprot,
    output wire                  m_axi0_wvalid,
    input  wire                  m_axi0_wready,
    output wire [  BUS_BITS-1:0] m_axi0_wdata,
    output wire [BUS_BITS/8-1:0] m_axi0_wstrb,
    output wire                  m_axi0_wlast,
    input  wire                  m_axi0_bvalid,
    output wire                  m_axi0_bready,
    input  wire [           1:0] m_axi0_bid,
    input  wire [           1:0] m_axi0_bresp,

    (* X_INTERFACE_PARAMETER =
       "SUPPORTS_NARROW_BURST 1, NUM_READ_OUTSTANDING 16, NUM_WRITE_OUTSTANDING 16" *)
    output wire                  m_axi0_arvalid,
    input  wire                  m_axi0_arready,
    output wire [           1:0] m_axi0_arid,
    output wire [          31:0] m_axi0_araddr,
    output wire [           7:0] m_axi0_arlen,
    output wire [           2:0] m_axi0_arsize,
    output wire [           1:0] m_axi0_arburst,
    output wire [           3:0] m_axi0_arcache,
    output wire [           2:0] m_axi0_arprot,
    input  wire                  m_axi0_rvalid,
    output wire                  m_axi0_rready,
    input  wire [           1:0] m_axi0_rid,
    input  wire [  BUS_BITS-1:0] m_axi0_rdata,
    input  wire [           1:0] m_axi0_rresp,
    input  wire                  m_axi0_rlast,

    (* X_INTERFACE_PARAMETER = "SUPPORTS_NARROW_BURST 1, NUM_READ_OUTSTANDING 16" *)
    output wire                  m_axi1_arvalid,
    input  wire                  m_axi1_arready,
    output wire [           1:0] m_axi1_arid,
    output wire [          31:0] m_axi1_araddr,
    output wire [           7:0] m_axi1_arlen,
    output wire [           2:0] m_axi1_arsize,
    output wire [           1:0] m_axi1_arburst,
    output wire [           3:0] m_axi1_arcache,
    output wire [           2:0] m_axi1_arprot,
    input  wire                  m_axi1_rvalid,
    output wire                  m_axi1_rready,
    input  wire [           1:0] m_axi1_rid,
    input  wire [  BUS_BITS-1:0] m_axi1_rdata,
    input  wire [           1:0] m_axi1_rresp,
    input  wire                  m_axi1_rlast,

    (* X_INTERFACE_PARAMETER = "SUPPORTS_NARROW_BURST 1, NUM_READ_OUTSTANDING 16" *)
    output wire                  m_axi2_arvalid,
    input  wire                  m_axi2_arready,
    output wire [           1:0] m_axi2_arid,
    output wire [          31:0] m_axi2_araddr,
    output wire [           7:0] m_axi2_arlen,
    output wire [           2:0] m_axi2_arsize,
    output wire [           1:0] m_axi2_arburst,
    output wire [           3:0] m_axi2_arcache,
    output wire [           2:0] m_axi2_arprot,
    input  wire                  m_axi2_rvalid,
    output wire                  m_axi2_rready,
    input  wire [           1:0] m_axi2_rid,
    input  wire [  BUS_BITS-1:0] m_axi2_rdata,
    input  wire [           1:0] m_axi2_rresp,
    input  wire                  m_axi2_rlast,

    (* X_INTERFACE_PARAMETER = "SUPPORTS_NARROW_BURST 1, NUM_READ_OUTSTANDING 16" *)
    output wire                  m_axi3_arvalid,
    input  wire                  m_axi3_arready,
    output wire [           1:0] m_axi3_arid,
    output wire [          31:0] m_axi3_araddr,
    output wire [           7:0] m_axi3_arlen,
    output wire [           2:0] m_axi3_arsize,
    output wire [           1:0] m_axi3_arburst,
    output wire [           3:0] m_axi3_arcache,
    output wire [           2:0] m_axi3_arprot,
    input  wire                  m_axi3_rvalid,
    output wire                  m_axi3_rready,
    input  wire [           1:0] m_axi3_rid,
    input  wire [  BUS_BITS-1:0] m_axi3_rdata,
    input  wire [           1:0] m_axi3_rresp,
    input  wire                  m_axi3_rlast
);

  localparam integer Ports = FAST != 0 ? 4 : 1;
  // INCR bursts to normal memory, past the processor's caches: the driver flushes those.
  localparam [8:0] BurstCacheProt = {2'b01, 4'b0011, 1'b0, NON_SECURE != 0, 1'b0};

  assign m_axi0_awid = 2'b0;
  assign {m_axi0_awburst, m_axi0_awcache, m_axi0_awprot} = BurstCacheProt;
  assign {m_axi0_arburst, m_axi0_arcache, m_axi0_arprot} = BurstCacheProt;
  assign {m_axi1_arburst, m_axi1_arcache, m_axi1_arprot} = BurstCacheProt;
  assign {m_axi2_arburst, m_axi2_arcache, m_axi2_arprot} = BurstCacheProt;
  assign {m_axi3_arburst, m_axi3_arcache, m_axi3_arprot} = BurstCacheProt;

  // The read channels of all four ports, with port 0 in the low bits.
  wire [3:0] arvalid;
  wire [3:0] arready = {m_axi3_arready, m_axi2_arready, m_axi1_arready, m_axi0_arready};
  wire [4*2-1:0] arid;
  wire [4*32-1:0] araddr;
  wire [4*8-1:0] arlen;
  wire [4*3-1:0] arsize;
  wire [3:0] rvalid = {m_axi3_rvalid, m_axi2_rvalid, m_axi1_rvalid, m_axi0_rvalid};
  wire [3:0] rready;
  wire [4*2-1:0] rid = {m_axi3_rid, m_axi2_rid, m_axi1_rid, m_axi0_rid};
  wire [4*BUS_BITS-1:0] rdata = {m_axi3_rdata, m_axi2_rdata, m_axi1_rdata, m_axi0_rdata};
  wire [4*2-1:0] rresp = {m_axi3_rresp, m_axi2_rresp, m_axi1_rresp, m_axi0_rresp};
  wire [3:0] rlast = {m_axi3_rlast, m_axi2_rlast, m_axi1_rlast, m_axi0_rlast};

  assign {m_axi3_arvalid, m_axi2_arvalid, m_axi1_arvalid, m_axi0_arvalid} = arvalid;
  assign {m_axi3_arid, m_axi2_arid, m_axi1_arid, m_axi0_arid} = arid;
  assign {m_axi3_araddr, m_axi2_araddr, m_axi1_araddr, m_axi0_araddr} = araddr;
  assign {m_axi3_arlen, m_axi2_arlen, m_axi1_arlen, m_axi0_arlen} = arlen;
  assign {m_axi3_arsize, m_axi2_arsize, m_axi1_arsize, m_axi0_arsize} = arsize;
  assign {m_axi3_rready, m_axi2_rready, m_axi1_rready, m_axi0_rready} = rready;

  generate
    if (FAST == 0) begin : gen_idle_ports
      assign arvalid[3:1] = 0;
      assign arid[4*2-1:2] = 0;
      assign araddr[4*32-1:32] = 0;
      assign arlen[4*8-1:8] = 0;
      assign arsize[4*3-1:3] = 0;
      assign rready[3:1] = 0;
    end
  endgenerate

  wire unused_inputs = ^{m_axi0_bid, arready, rvalid, rid, rdata, rresp, rlast};
  wire [233:0] unused_trace;

  vta_core #(
      .LOG_BATCH(LOG_BATCH),
      .LOG_BLOCK(LOG_BLOCK),
      .LOG_UOP_BUFF_SIZE(LOG_UOP_BUFF_SIZE),
      .LOG_INP_BUFF_SIZE(LOG_INP_BUFF_SIZE),
      .LOG_WGT_BUFF_SIZE(LOG_WGT_BUFF_SIZE),
      .LOG_ACC_BUFF_SIZE(LOG_ACC_BUFF_SIZE),
      .FAST(FAST),
      .BUS_BITS(BUS_BITS),
      .DSP_SLICES(DSP_SLICES)
  ) i_core (
      .clk_i(aclk),
      .rst_ni(aresetn),
      .interrupt_o(irq),
      .s_axi_awvalid(s_axi_awvalid),
      .s_axi_awready(s_axi_awready),
      .s_axi_awaddr(s_axi_awaddr),
      .s_axi_wvalid(s_axi_wvalid),
      .s_axi_wready(s_axi_wready),
      .s_axi_wdata(s_axi_wdata),
      .s_axi_wstrb(s_axi_wstrb),
      .s_axi_bvalid(s_axi_bvalid),
      .s_axi_bready(s_axi_bready),
      .s_axi_bresp(s_axi_bresp),
      .s_axi_arvalid(s_axi_arvalid),
      .s_axi_arready(s_axi_arready),
      .s_axi_araddr(s_axi_araddr),
      .s_axi_rvalid(s_axi_rvalid),
      .s_axi_rready(s_axi_rready),
      .s_axi_rdata(s_axi_rdata),
      .s_axi_rresp(s_axi_rresp),
      .m_axi_arvalid(arvalid[Ports-1:0]),
      .m_axi_arready(arready[Ports-1:0]),
      .m_axi_arid(arid[Ports*2-1:0]),
      .m_axi_araddr(araddr[Ports*32-1:0]),
      .m_axi_arlen(arlen[Ports*8-1:0]),
      .m_axi_arsize(arsize[Ports*3-1:0]),
      .m_axi_rvalid(rvalid[Ports-1:0]),
      .m_axi_rready(rready[Ports-1:0]),
      .m_axi_rid(rid[Ports*2-1:0]),
      .m_axi_rdata(rdata[Ports*BUS_BITS-1:0]),
      .m_axi_rresp(rresp[Ports*2-1:0]),
      .m_axi_rlast(rlast[Ports-1:0]),
      .m_axi_awvalid(m_axi0_awvalid),
      .m_axi_awready(m_axi0_awready),
      .m_axi_awaddr(m_axi0_awaddr),
      .m_axi_awlen(m_axi0_awlen),
      .m_axi_awsize(m_axi0_awsize),
      .m_axi_wvalid(m_axi0_wvalid),
      .m_axi_wready(m_axi0_wready),
      .m_axi_wdata(m_axi0_wdata),
      .m_axi_wstrb(m_axi0_wstrb),
      .m_axi_wlast(m_axi0_wlast),
      .m_axi_bvalid(m_axi0_bvalid),
      .m_axi_bready(m_axi0_bready),
      .m_axi_bresp(m_axi0_bresp),
      .trace_running_o(unused_trace[0]),
      .trace_dispatch_o(unused_trace[3:1]),
      .trace_start_o(unused_trace[6:4]),
      .trace_retire_o(unused_trace[9:7]),
      .trace_index_o(unused_trace[105:10]),
      .trace_instruction_o(unused_trace[233:106])
  );

endmodule
