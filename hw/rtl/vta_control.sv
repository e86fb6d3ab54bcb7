// All that the host sees: the AXI4-Lite port, and behind it the registers, status and counters.
module vta_control #(
    parameter logic [31:0] ConfigWord = '0,
    parameter logic [31:0] CoreWord = '0,
    parameter int Lanes = 16,
    parameter int Block = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input  vta_pkg::lite_request_t  axi_request_i,
    output vta_pkg::lite_response_t axi_response_o,

    output logic interrupt_o,

    // {store, compute, load, fetch}
    output logic [3:0] enable_o,
    input  logic [3:0] finished_i,
    input  logic       finish_i,

    output logic [31:0] instruction_count_o,
    output logic [31:0] instruction_address_o,
    output logic [31:0] inp_base_o,
    output logic [31:0] wgt_base_o,
    output logic [31:0] uop_base_o,
    output logic [31:0] acc_base_o,
    output logic [31:0] out_base_o,

    // As for vta_status.
    input vta_pkg::report_t fetch_report_i,
    input vta_pkg::report_t load_report_i,
    input vta_pkg::report_t compute_report_i,
    input vta_pkg::report_t store_report_i,

    output logic                          running_o,
    output logic                          faulted_o,
    output logic [vta_pkg::IndexBits-1:0] fault_index_o,
    output logic                          flush_o,
    output logic                          core_rst_no,

    // As for vta_counters.
    input logic                     inp_loaded_i,
    input logic                     wgt_loaded_i,
    input logic                     diag_loaded_i,
    input logic                     acc_loaded_i,
    input logic                     param_loaded_i,
    input logic                     uop_loaded_i,
    input logic                     stored_i,
    input logic               [1:0] gemm_uops_i,
    input logic               [1:0] alu_uops_i,
    input vta_pkg::activity_t       load_activity_i,
    input vta_pkg::activity_t       compute_activity_i,
    input vta_pkg::activity_t       store_activity_i
);

  logic register_write, register_read, reset_request, was_running, any_pending;
  logic [13:0] write_offset, read_offset;
  logic [31:0] write_data, read_data;
  logic [3:0] write_strobes, fault;
  logic [4:0] counter_select;
  logic [63:0] counter;

  vta_lite_port i_lite_port (
      .clk_i,
      .rst_ni,
      .axi_request_i,
      .axi_response_o,
      .write_o(register_write),
      .write_offset_o(write_offset),
      .write_data_o(write_data),
      .write_strobes_o(write_strobes),
      .read_o(register_read),
      .read_offset_o(read_offset),
      .read_data_i(read_data)
  );

  vta_registers #(
      .ConfigWord(ConfigWord),
      .CoreWord  (CoreWord)
  ) i_registers (
      .clk_i,
      .rst_ni,
      .core_rst_ni(core_rst_no),
      .write_i(register_write),
      .write_offset_i(write_offset),
      .write_data_i(write_data),
      .write_strobes_i(write_strobes),
      .read_i(register_read),
      .read_offset_i(read_offset),
      .read_data_o(read_data),
      .enable_o,
      .finished_i,
      .working_i({
        store_report_i.pending, compute_report_i.pending,
        load_report_i.pending, fetch_report_i.pending
      }),
      .finish_i,
      .reset_request_o(reset_request),
      .interrupt_o,
      .instruction_count_o,
      .instruction_address_o,
      .inp_base_o,
      .wgt_base_o,
      .uop_base_o,
      .acc_base_o,
      .out_base_o,
      .running_i(was_running),
      .pending_i(any_pending),
      .fault_i(fault),
      .index_i(fault_index_o),
      .counter_select_o(counter_select),
      .counter_i(counter)
  );

  vta_status i_status (
      .clk_i,
      .rst_ni,
      .fetch_i(fetch_report_i),
      .load_i(load_report_i),
      .compute_i(compute_report_i),
      .store_i(store_report_i),
      .reset_request_i(reset_request),
      .flush_o,
      .core_rst_no,
      .running_o,
      .was_running_o(was_running),
      .pending_o(any_pending),
      .fault_o(fault),
      .index_o(fault_index_o)
  );

  assign faulted_o = fault != vta_isa_pkg::FaultNone;

  vta_counters #(
      .Lanes(Lanes),
      .Block(Block)
  ) i_counters (
      .clk_i,
      .rst_ni(core_rst_no),
      .running_i(running_o),
      .inp_loaded_i,
      .wgt_loaded_i,
      .diag_loaded_i,
      .acc_loaded_i,
      .param_loaded_i,
      .uop_loaded_i,
      .stored_i,
      .gemm_uops_i,
      .alu_uops_i,
      .load_i(load_activity_i),
      .compute_i(compute_activity_i),
      .store_i(store_activity_i),
      .select_i(counter_select),
      .value_o(counter)
  );

endmodule
