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

    output vta_pkg::read_request_t                   axi_request_o,
    input  vta_pkg::read_response_t                  axi_response_i,
    input  logic                    [8*BusBytes-1:0] axi_rdata_i
);

  vta_pkg::burst_t chosen, burst_q;
  logic [1:0] chosen_id, burst_id_q;
  logic free;

  assign free = !burst_q.valid || axi_response_i.arready;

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
      burst_id_q <= chosen_id;
    end
  end

  assign axi_request_o.arvalid = burst_q.valid;
  assign axi_request_o.arid = burst_id_q;
  assign axi_request_o.araddr = burst_q.address;
  assign axi_request_o.arlen = 8'(burst_q.length);
  assign axi_request_o.arsize = burst_q.size;
  assign axi_request_o.rready = 1'b1;

  vta_pkg::beat_t beat_q;
  logic [1:0] beat_id_d, beat_id_q;
  logic arrives, is_last, has_error;

  assign arrives = axi_response_i.rvalid;
  assign is_last = axi_response_i.rlast;
  assign has_error = axi_response_i.rresp != vta_pkg::AxiOkay;
  assign beat_id_d = axi_response_i.rid;

  always_ff @(posedge clk_i) begin
    beat_q.valid <= rst_ni && arrives;
    if (arrives) begin
      beat_q.last <= is_last;
      beat_q.error <= has_error;
      beat_id_q <= beat_id_d;
      data_o <= axi_rdata_i;
    end
  end

  for (genvar client = 0; client < Clients; client++) begin : gen_client
    assign beats_o[vta_pkg::BeatBits*client+:vta_pkg::BeatBits] =
        beat_id_q == 2'(client) ? beat_q : '0;
  end

`ifndef SYNTHESIS
  address_waits_for_ready :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      !free |=> $stable(burst_q) && $stable(burst_id_q));
`endif

endmodule
