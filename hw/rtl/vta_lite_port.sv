// An AXI4-Lite slave that turns transactions into one-cycle register accesses. No output depends on
// an input of the same cycle.
module vta_lite_port (
    input logic clk_i,
    input logic rst_ni,

    input  vta_pkg::lite_request_t  axi_request_i,
    output vta_pkg::lite_response_t axi_response_o,

    output logic        write_o,
    output logic [13:0] write_offset_o,
    output logic [31:0] write_data_o,
    output logic [ 3:0] write_strobes_o,
    output logic        read_o,
    output logic [13:0] read_offset_o,
    input  logic [31:0] read_data_i
);

  logic write_d, read_d, bvalid_d, bvalid_q, rvalid_d, rvalid_q, arready;
  logic [13:0] write_offset_d, read_offset_d;
  logic [31:0] write_data_d, rdata_q;
  logic [3:0] write_strobes_d;

  assign arready = !read_o && !rvalid_q;

  // Address and data are taken together, in the cycle after both have been seen.
  assign axi_response_o.awready = write_o;
  assign axi_response_o.wready = write_o;
  assign axi_response_o.bvalid = bvalid_q;
  assign axi_response_o.bresp = vta_pkg::AxiOkay;
  assign axi_response_o.arready = arready;
  assign axi_response_o.rvalid = rvalid_q;
  assign axi_response_o.rresp = vta_pkg::AxiOkay;
  assign axi_response_o.rdata = rdata_q;

  assign write_d = axi_request_i.awvalid && axi_request_i.wvalid && !write_o && !bvalid_q;
  assign write_offset_d = axi_request_i.awaddr & ~14'd3;
  assign write_data_d = axi_request_i.wdata;
  assign write_strobes_d = axi_request_i.wstrb;
  assign bvalid_d = write_o || (bvalid_q && !axi_request_i.bready);

  assign read_d = axi_request_i.arvalid && arready;
  assign read_offset_d = axi_request_i.araddr & ~14'd3;
  assign rvalid_d = read_o || (rvalid_q && !axi_request_i.rready);

  always_ff @(posedge clk_i) begin
    if (write_d) begin
      write_offset_o <= write_offset_d;
      write_data_o <= write_data_d;
      write_strobes_o <= write_strobes_d;
    end
    if (read_d) read_offset_o <= read_offset_d;
    if (read_o) rdata_q <= read_data_i;

    write_o  <= rst_ni && write_d;
    bvalid_q <= rst_ni && bvalid_d;
    read_o   <= rst_ni && read_d;
    rvalid_q <= rst_ni && rvalid_d;
  end

`ifndef SYNTHESIS
  read_data_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      rvalid_q && !axi_request_i.rready |=> rvalid_q && $stable(rdata_q));
`endif

endmodule
