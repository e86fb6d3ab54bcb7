// The register map: upstream's four blocks, and in the first of them our own registers.
// Vectors of four are {store, compute, load, fetch}.
module vta_registers #(
    parameter logic [31:0] ConfigWord = '0,
    parameter logic [31:0] CoreWord = '0
) (
    input logic clk_i,
    input logic rst_ni,
    input logic core_rst_ni,  // also low for a soft reset, which keeps the addresses

    input  logic        write_i,
    input  logic [13:0] write_offset_i,
    input  logic [31:0] write_data_i,
    input  logic [ 3:0] write_strobes_i,
    input  logic        read_i,
    input  logic [13:0] read_offset_i,
    output logic [31:0] read_data_o,

    output logic [3:0] enable_o,
    input  logic [3:0] finished_i,
    input  logic [3:0] working_i,
    input  logic       finish_i,
    output logic       reset_request_o,
    output logic       interrupt_o,

    output logic [31:0] instruction_count_o,
    output logic [31:0] instruction_address_o,
    output logic [31:0] inp_base_o,
    output logic [31:0] wgt_base_o,
    output logic [31:0] uop_base_o,
    output logic [31:0] acc_base_o,
    output logic [31:0] out_base_o,

    input  logic                          running_i,
    input  logic                          pending_i,
    input  logic [                   3:0] fault_i,
    input  logic [vta_pkg::IndexBits-1:0] index_i,
    output logic [                   4:0] counter_select_o,
    input  logic [                  63:0] counter_i
);

  logic [4*8-1:0] control_words;
  logic [3:0] interrupts;
  logic [31:0] done_in_q;
  logic writes_bit_0, was_running_q, done_q, done_valid_q;

  for (genvar block = 0; block < 4; block++) begin : gen_block
    vta_hls_control i_control (
        .clk_i,
        .rst_ni(core_rst_ni),
        .write_i(write_i && write_strobes_i[0] && write_offset_i[13:4] == {2'(block), 8'b0}),
        .write_word_i(write_offset_i[3:2]),
        .write_data_i(write_data_i[7:0]),
        .read_i(read_i && read_offset_i[13:4] == {2'(block), 8'b0}),
        .read_word_i(read_offset_i[3:2]),
        .read_data_o(control_words[8*block+:8]),
        .start_o(enable_o[block]),
        .finished_i(finished_i[block]),
        .working_i(working_i[block]),
        .event_i(block == 0 && was_running_q && !running_i),
        .interrupt_o(interrupts[block])
    );
  end

  assign writes_bit_0 = write_i && write_strobes_i[0] && write_data_i[0];
  assign reset_request_o = writes_bit_0 && write_offset_i == vta_isa_pkg::RegReset;

  always_ff @(posedge clk_i) begin
    was_running_q <= running_i;
    interrupt_o <= core_rst_ni && interrupts != '0;

    if (!core_rst_ni) begin
      done_q <= 1'b0;
      done_valid_q <= 1'b0;
    end else begin
      if (read_i && read_offset_i == vta_isa_pkg::RegDoneValid) done_valid_q <= 1'b0;
      if (finish_i) {done_q, done_valid_q} <= 2'b11;
      if (writes_bit_0 && write_offset_i == vta_isa_pkg::RegFetchControl) done_q <= 1'b0;
    end
  end

  function automatic logic [31:0] written(input logic [31:0] old);
    for (int i = 0; i < 4; i++) begin
      written[8*i+:8] = write_strobes_i[i] ? write_data_i[8*i+:8] : old[8*i+:8];
    end
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      instruction_count_o <= '0;
      instruction_address_o <= '0;
      inp_base_o <= '0;
      wgt_base_o <= '0;
      done_in_q <= '0;
      uop_base_o <= '0;
      acc_base_o <= '0;
      out_base_o <= '0;
    end else if (write_i) begin
      case (write_offset_i)
        vta_isa_pkg::RegInstructionCount: instruction_count_o <= written(instruction_count_o);
        vta_isa_pkg::RegInstructionAddress: instruction_address_o <= written(instruction_address_o);
        vta_isa_pkg::RegInpBase: inp_base_o <= written(inp_base_o);
        vta_isa_pkg::RegWgtBase: wgt_base_o <= written(wgt_base_o);
        vta_isa_pkg::RegDoneIn: done_in_q <= written(done_in_q);
        vta_isa_pkg::RegUopBase: uop_base_o <= written(uop_base_o);
        vta_isa_pkg::RegAccBase: acc_base_o <= written(acc_base_o);
        vta_isa_pkg::RegOutBase: out_base_o <= written(out_base_o);
        default: ;
      endcase
    end
  end

  assign counter_select_o = read_offset_i[7:3];

  always_comb begin
    read_data_o = '0;
    if (read_i && read_offset_i[11:4] == '0) begin
      read_data_o = 32'(control_words[8*read_offset_i[13:12]+:8]);
    end else if (read_i && read_offset_i >> 8 == vta_isa_pkg::RegCounters >> 8) begin
      read_data_o = read_offset_i[2] ? counter_i[63:32] : counter_i[31:0];
    end else if (read_i) begin
      case (read_offset_i)
        vta_isa_pkg::RegInstructionCount: read_data_o = instruction_count_o;
        vta_isa_pkg::RegInstructionAddress: read_data_o = instruction_address_o;
        vta_isa_pkg::RegIdentity: read_data_o = vta_isa_pkg::IdentityValue;
        vta_isa_pkg::RegConfig: read_data_o = ConfigWord;
        vta_isa_pkg::RegCore: read_data_o = CoreWord;
        vta_isa_pkg::RegStatus: read_data_o = 32'({fault_i, 2'b0, pending_i, running_i});
        vta_isa_pkg::RegFaultIndex: read_data_o = 32'(index_i);
        vta_isa_pkg::RegInpBase: read_data_o = inp_base_o;
        vta_isa_pkg::RegWgtBase: read_data_o = wgt_base_o;
        vta_isa_pkg::RegDoneIn: read_data_o = done_in_q;
        vta_isa_pkg::RegDone: read_data_o = 32'(done_q);
        vta_isa_pkg::RegDoneValid: read_data_o = 32'(done_valid_q);
        vta_isa_pkg::RegUopBase: read_data_o = uop_base_o;
        vta_isa_pkg::RegAccBase: read_data_o = acc_base_o;
        vta_isa_pkg::RegOutBase: read_data_o = out_base_o;
        default: ;
      endcase
    end
  end

endmodule
