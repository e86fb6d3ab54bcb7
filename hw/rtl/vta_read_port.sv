// The read channels of one AXI port, registered in both directions and shared by up to four
// clients. The lowest-numbered client that asks goes first, and its number is the burst's ID.
module vta_read_port #(
    parameter int Clients = 3,
    parameter int BusBytes = 8
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic [Clients*vta_pkg::BurstBits-1:0] bursts_i,
    output logic [                   Clients-1:0] accept_o,
    output logic [ Clients*vta_pkg::BeatBits-1:0] beats_o,
    output logic [                8*BusBytes-1:0] data_o,

    output logic        arvalid_o,
    input  logic        arready_i,
    output logic [ 1:0] arid_o,
    output logic [31:0] araddr_o,
    output logic [ 7:0] arlen_o,
    output logic [ 2:0] arsize_o,

    input  logic                  rvalid_i,
    output logic                  rready_o,
    input  logic [           1:0] rid_i,
    input  logic [8*BusBytes-1:0] rdata_i,
    input  logic [           1:0] rresp_i,
    input  logic                  rlast_i
);

  vta_pkg::burst_t chosen, burst_q;
  logic [1:0] chosen_id;
  logic free;

  assign free = !burst_q.valid || arready_i;

  always_comb begin
    chosen = '0;
    chosen_id = '0;
    for (int client = 0; client < Clients; client++) begin
      if (!chosen.valid) begin
        chosen = bursts_i[vta_pkg::BurstBits*client+:vta_pkg::BurstBits];
        chosen_id = 2'(client);
      end
    end
  end

  assign accept_o = Clients'(free) << chosen_id;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      burst_q <= '0;
    end else if (free) begin
      burst_q <= chosen;
      arid_o  <= chosen_id;
    end
  end

  assign arvalid_o = burst_q.valid;
  assign araddr_o  = burst_q.address;
  assign arlen_o   = 8'(burst_q.length);
  assign arsize_o  = burst_q.size;
  assign rready_o  = 1'b1;

  vta_pkg::beat_t beat_q;
  logic [1:0] beat_id_q;

  always_ff @(posedge clk_i) begin
    beat_q.valid <= rst_ni && rvalid_i;
    if (rvalid_i) begin
      beat_q.last <= rlast_i;
      beat_q.error <= rresp_i != vta_pkg::AxiOkay;
      beat_id_q <= rid_i;
      data_o <= rdata_i;
    end
  end

  for (genvar client = 0; client < Clients; client++) begin : gen_client
    assign beats_o[vta_pkg::BeatBits*client+:vta_pkg::BeatBits] =
        beat_id_q == 2'(client) ? beat_q : '0;
  end

`ifndef SYNTHESIS
  address_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      arvalid_o && !arready_i |=> $stable(burst_q) && $stable(arid_o));
`endif

endmodule
