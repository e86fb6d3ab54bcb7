// Puts a vta_core behind three pins, so that it can be routed with no system around it. Every input
// comes from a register, and every output goes through one gate into a register, so the paths
// through the AXI ports are timed too. The trace port is left open, as on a board.
//
// route.py sets the parameters on vta_core itself. These two only size the wires.
module vta_serial_top #(
    parameter int FAST = 0,
    parameter int BUS_BITS = 64
) (
    input  logic clk_i,
    input  logic serial_i,
    output logic serial_o
);

  localparam int Ports = FAST != 0 ? 4 : 1;

  logic rst_ni, interrupt_o;

  logic s_axi_awvalid, s_axi_awready, s_axi_wvalid, s_axi_wready, s_axi_bvalid, s_axi_bready;
  logic s_axi_arvalid, s_axi_arready, s_axi_rvalid, s_axi_rready;
  logic [1:0] s_axi_bresp, s_axi_rresp;
  logic [3:0] s_axi_wstrb;
  logic [13:0] s_axi_awaddr, s_axi_araddr;
  logic [31:0] s_axi_wdata, s_axi_rdata;

  logic [Ports-1:0] m_axi_arvalid, m_axi_arready, m_axi_rvalid, m_axi_rready, m_axi_rlast;
  logic [Ports*2-1:0] m_axi_arid, m_axi_rid, m_axi_rresp;
  logic [Ports*3-1:0] m_axi_arsize;
  logic [Ports*8-1:0] m_axi_arlen;
  logic [Ports*32-1:0] m_axi_araddr;
  logic [Ports*BUS_BITS-1:0] m_axi_rdata;

  logic m_axi_awvalid, m_axi_awready, m_axi_wvalid, m_axi_wready, m_axi_wlast;
  logic m_axi_bvalid, m_axi_bready;
  logic [1:0] m_axi_bresp;
  logic [2:0] m_axi_awsize;
  logic [7:0] m_axi_awlen;
  logic [31:0] m_axi_awaddr;
  logic [BUS_BITS-1:0] m_axi_wdata;
  logic [BUS_BITS/8-1:0] m_axi_wstrb;

  // verilator lint_off PINCONNECTEMPTY
  vta_core i_core (
      .*,
      .trace_running_o(),
      .trace_dispatch_o(),
      .trace_instruction_o(),
      .trace_start_o(),
      .trace_retire_o(),
      .trace_index_o()
  );
  // verilator lint_on PINCONNECTEMPTY

`define VTA_INPUTS { \
    rst_ni, s_axi_awvalid, s_axi_awaddr, s_axi_wvalid, s_axi_wdata, s_axi_wstrb, s_axi_bready, \
    s_axi_arvalid, s_axi_araddr, s_axi_rready, m_axi_arready, m_axi_rvalid, m_axi_rid, \
    m_axi_rdata, m_axi_rresp, m_axi_rlast, m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_bresp}

`define VTA_OUTPUTS { \
    interrupt_o, s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_bresp, s_axi_arready, \
    s_axi_rvalid, s_axi_rdata, s_axi_rresp, m_axi_arvalid, m_axi_arid, m_axi_araddr, m_axi_arlen, \
    m_axi_arsize, m_axi_rready, m_axi_awvalid, m_axi_awaddr, m_axi_awlen, m_axi_awsize, \
    m_axi_wvalid, m_axi_wdata, m_axi_wstrb, m_axi_wlast, m_axi_bready}

  localparam int InputBits = $bits(`VTA_INPUTS);
  localparam int OutputBits = $bits(`VTA_OUTPUTS);

  logic [InputBits-1:0] inputs_q;
  logic [OutputBits-1:0] outputs_q;

  // The inputs are inverted as they shift. Otherwise synthesis would see that the core's register
  // for one input equals the next input, and merge the two.
  always_ff @(posedge clk_i) begin
    inputs_q  <= ~{inputs_q[InputBits-2:0], serial_i};
    outputs_q <= (outputs_q << 1) ^ `VTA_OUTPUTS;
  end

  assign `VTA_INPUTS = inputs_q;
  assign serial_o = outputs_q[OutputBits-1];

endmodule
