// The performance counters, cumulative since reset. They move only while the core is running.
module vta_counters #(
    parameter int Lanes = 16,
    parameter int Block = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input logic                     running_i,
    input logic                     inp_loaded_i,
    input logic                     wgt_loaded_i,
    input logic                     diag_loaded_i,
    input logic                     acc_loaded_i,
    input logic                     param_loaded_i,
    input logic                     uop_loaded_i,
    input logic                     stored_i,
    input logic               [1:0] gemm_uops_i,
    input logic               [1:0] alu_uops_i,
    input vta_pkg::activity_t       load_i,
    input vta_pkg::activity_t       compute_i,
    input vta_pkg::activity_t       store_i,

    input  logic [ 4:0] select_i,
    output logic [63:0] value_o
);

  // What one event adds: an element counts the bytes that it takes in its buffer. A record and a
  // diagonal count their own.
  function automatic int unit(input int counter);
    case (counter)
      vta_isa_pkg::CounterInpLoadNbytes, vta_isa_pkg::CounterOutStoreNbytes: unit = Lanes;
      vta_isa_pkg::CounterWgtLoadNbytes: unit = Block * Block;
      vta_isa_pkg::CounterAccLoadNbytes: unit = 4 * Lanes;
      vta_isa_pkg::CounterUopLoadNbytes: unit = 4;
      default: unit = 1;
    endcase
  endfunction

  (* mem2reg *) logic [1:0] events[vta_isa_pkg::NumCounters];  // 0, 1 or 2 in this cycle
  (* mem2reg *) logic [63:0] values[vta_isa_pkg::NumCounters];

  assign events[vta_isa_pkg::CounterCycles] = 2'd1;
  assign events[vta_isa_pkg::CounterInpLoadNbytes] = 2'(inp_loaded_i);
  assign events[vta_isa_pkg::CounterWgtLoadNbytes] = 2'(wgt_loaded_i || diag_loaded_i);
  assign events[vta_isa_pkg::CounterAccLoadNbytes] = 2'(acc_loaded_i || param_loaded_i);
  assign events[vta_isa_pkg::CounterUopLoadNbytes] = 2'(uop_loaded_i);
  assign events[vta_isa_pkg::CounterOutStoreNbytes] = 2'(stored_i);
  assign events[vta_isa_pkg::CounterGemmCounter] = gemm_uops_i;
  assign events[vta_isa_pkg::CounterAluCounter] = alu_uops_i;
  assign events[vta_isa_pkg::CounterLoadBusy] = 2'(load_i.busy);
  assign events[vta_isa_pkg::CounterLoadTokenWait] = 2'(load_i.token_wait);
  assign events[vta_isa_pkg::CounterLoadMemoryWait] = 2'(load_i.memory_wait);
  assign events[vta_isa_pkg::CounterComputeBusy] = 2'(compute_i.busy);
  assign events[vta_isa_pkg::CounterComputeTokenWait] = 2'(compute_i.token_wait);
  assign events[vta_isa_pkg::CounterComputeMemoryWait] = 2'(compute_i.memory_wait);
  assign events[vta_isa_pkg::CounterStoreBusy] = 2'(store_i.busy);
  assign events[vta_isa_pkg::CounterStoreTokenWait] = 2'(store_i.token_wait);
  assign events[vta_isa_pkg::CounterStoreMemoryWait] = 2'(store_i.memory_wait);

  for (genvar counter = 0; counter < vta_isa_pkg::NumCounters; counter++) begin : gen_counter
    localparam logic [63:0] Unit = 64'(unit(counter));
    localparam bit CountsRecords = counter == vta_isa_pkg::CounterAccLoadNbytes;
    localparam bit CountsDiagonals = counter == vta_isa_pkg::CounterWgtLoadNbytes;

    logic [63:0] count_q, step;

    assign step = CountsRecords && param_loaded_i ? 64'd8
        : CountsDiagonals && diag_loaded_i ? 64'(Block) : Unit << events[counter][1];

    always_ff @(posedge clk_i) begin
      if (!rst_ni) count_q <= '0;
      else if (running_i && events[counter] != '0) count_q <= count_q + step;
    end

    assign values[counter] = count_q;
  end

  assign value_o = 32'(select_i) < vta_isa_pkg::NumCounters ? values[select_i] : '0;

endmodule
