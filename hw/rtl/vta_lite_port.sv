// An AXI4-Lite slave that turns transactions into one-cycle register accesses. No output depends on
// an input of the same cycle.
module vta_lite_port (
    input logic clk_i,
    input logic rst_ni,

    input  logic        awvalid_i,
    output logic        awready_o,
    input  logic        wvalid_i,
    output logic        wready_o,
    output logic        bvalid_o,
    input  logic        bready_i,
    input  logic [13:0] awaddr_i,
    input  logic [31:0] wdata_i,
    input  logic [ 3:0] wstrb_i,

    input  logic        arvalid_i,
    output logic        arready_o,
    input  logic [13:0] araddr_i,
    output logic        rvalid_o,
    input  logic        rready_i,
    output logic [31:0] rdata_o,

    output logic        write_o,
    output logic [13:0] write_offset_o,
    output logic [31:0] write_data_o,
    output logic [ 3:0] write_strobes_o,
    output logic        read_o,
    output logic [13:0] read_offset_o,
    input  logic [31:0] read_data_i
);

  // Address and data are taken together, in the cycle after both have been seen.
  assign awready_o = write_o;
  assign wready_o  = write_o;
  assign arready_o = !read_o && !rvalid_o;

  always_ff @(posedge clk_i) begin
    if (awvalid_i) begin
      write_offset_o <= awaddr_i & ~14'd3;
      write_data_o <= wdata_i;
      write_strobes_o <= wstrb_i;
    end
    if (arvalid_i && arready_o) read_offset_o <= araddr_i & ~14'd3;
    if (read_o) rdata_o <= read_data_i;

    if (!rst_ni) begin
      write_o  <= 1'b0;
      bvalid_o <= 1'b0;
      read_o   <= 1'b0;
      rvalid_o <= 1'b0;
    end else begin
      write_o  <= awvalid_i && wvalid_i && !write_o && !bvalid_o;
      bvalid_o <= write_o || (bvalid_o && !bready_i);
      read_o   <= arvalid_i && arready_o;
      rvalid_o <= read_o || (rvalid_o && !rready_i);
    end
  end

`ifndef SYNTHESIS
  read_data_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      rvalid_o && !rready_i |=> rvalid_o && $stable(rdata_o));
`endif

endmodule
