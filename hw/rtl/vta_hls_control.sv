// The first four words of a register block, as Vivado HLS lays them out: the control word, global
// interrupt enable, interrupt enable and interrupt status.
//
// Interrupt bits 0 and 1 are HLS's ap_done and ap_ready. Bit 2 is ours.
module vta_hls_control (
    input logic clk_i,
    input logic rst_ni,

    input  logic       write_i,
    input  logic [1:0] write_word_i,
    input  logic [7:0] write_data_i,
    input  logic       read_i,
    input  logic [1:0] read_word_i,
    output logic [7:0] read_data_o,

    output logic start_o,
    input  logic finished_i,  // one invocation ends: ap_done and ap_ready at once
    input  logic working_i,
    input  logic event_i,     // for interrupt bit 2
    output logic interrupt_o
);

  localparam logic [1:0] Control = 2'd0, GlobalEnable = 2'd1, Enable = 2'd2, Status = 2'd3;

  logic idle, done_q, auto_restart_q, global_enable_q, unused_data;
  logic [2:0] enable_q, status_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      start_o <= 1'b0;
      done_q <= 1'b0;
      auto_restart_q <= 1'b0;
      global_enable_q <= 1'b0;
      enable_q <= '0;
      status_q <= '0;
    end else begin
      if (read_i && read_word_i == Control) done_q <= 1'b0;
      if (finished_i) begin
        start_o <= auto_restart_q;
        done_q  <= 1'b1;
      end
      if (write_i) begin
        case (write_word_i)
          Control: begin
            if (write_data_i[0]) start_o <= 1'b1;
            auto_restart_q <= write_data_i[7];
          end
          GlobalEnable: global_enable_q <= write_data_i[0];
          Enable: enable_q <= write_data_i[2:0];
          Status: status_q <= status_q ^ write_data_i[2:0];
        endcase
      end
      if (finished_i && enable_q[0]) status_q[0] <= 1'b1;
      if (finished_i && enable_q[1]) status_q[1] <= 1'b1;
      if (event_i && enable_q[2]) status_q[2] <= 1'b1;
    end
  end

  assign idle = !start_o && !working_i;

  always_comb begin
    case (read_word_i)
      Control: read_data_o = {auto_restart_q, 3'b0, finished_i, idle, done_q, start_o};
      GlobalEnable: read_data_o = 8'(global_enable_q);
      Enable: read_data_o = 8'(enable_q);
      Status: read_data_o = 8'(status_q);
    endcase
  end

  assign interrupt_o = global_enable_q && status_q != '0;
  assign unused_data = ^write_data_i[6:3];

endmodule
