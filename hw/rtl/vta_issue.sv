`include "vta_fields.svh"

// The front of one module: its instruction queue, and the life of the instruction at the head,
// which takes its tokens, runs, and gives its tokens as it retires.
//
// An instruction that faults never retires, and neither does one that comes after a fault
// elsewhere. Earlier ones carry on, so the fault that is reported does not depend on timing.
module vta_issue (
    input logic clk_i,
    input logic rst_ni,

    input  logic                          push_i,
    input  logic [                 127:0] instruction_i,
    input  logic [vta_pkg::IndexBits-1:0] index_i,
    output logic                          full_o,

    input  vta_pkg::sides_t available_i,
    output vta_pkg::sides_t take_o,
    input  vta_pkg::sides_t room_i,
    output vta_pkg::sides_t give_o,

    input  logic                       enable_i,       // the host has started this module
    output logic                       start_o,
    output logic               [127:0] instruction_o,  // stays from start_o to retire_o
    output logic                       stop_o,         // end early; it will not retire
    input  vta_pkg::progress_t         progress_i,     // from the cycle after start_o
    input  logic                       may_retire_i,
    output logic                       retire_o,

    input  logic                                        flush_i,
    input  logic                                        faulted_i,
    input  logic               [vta_pkg::IndexBits-1:0] fault_index_i,
    output vta_pkg::report_t                            report_o,
    output vta_pkg::activity_t                          activity_o
);

  logic [vta_pkg::IndexBits+127:0] head;
  logic [vta_pkg::IndexBits-1:0] index_q;
  logic [3:0] fault_q;
  logic empty, head_valid, pop, waiting_q, started_q, pending, ended, faults, moves;
  vta_pkg::sides_t takes, gives;

  vta_fifo #(
      .Width(vta_pkg::IndexBits + 128),
      .Depth(vta_isa_pkg::InstructionQueueDepth)
  ) i_queue (
      .clk_i,
      .rst_ni,
      .push_i,
      .data_i ({index_i, instruction_i}),
      .full_o,
      .empty_o(empty),
      .valid_o(head_valid),
      .data_o (head),
      .pop_i  (pop)
  );

  assign takes.prev = `VTA_FIXED_FIELD(instruction_o, PopPrev);
  assign takes.next = `VTA_FIXED_FIELD(instruction_o, PopNext);
  assign gives.prev = `VTA_FIXED_FIELD(instruction_o, PushPrev);
  assign gives.next = `VTA_FIXED_FIELD(instruction_o, PushNext);

  assign pending = waiting_q || started_q;
  assign start_o = waiting_q && enable_i && !stop_o && (takes & ~available_i) == '0;
  assign ended = started_q && !progress_i.busy;
  assign faults = progress_i.sram_fault || progress_i.dram_fault;
  assign retire_o = ended && !faults && !stop_o && may_retire_i && (gives & ~room_i) == '0;
  assign pop = head_valid && (retire_o || !pending);

  assign take_o = start_o ? takes : '0;
  assign give_o = retire_o ? gives : '0;

  always_ff @(posedge clk_i) begin
    if (pop) begin
      instruction_o <= head[127:0];
      index_q <= head[128+:vta_pkg::IndexBits];
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      waiting_q <= 1'b0;
      started_q <= 1'b0;
      stop_o <= 1'b0;
      fault_q <= '0;
    end else begin
      if (pop || start_o) waiting_q <= pop;
      if (start_o || retire_o) started_q <= start_o;
      if (flush_i || (faulted_i && pending && index_q > fault_index_i)) stop_o <= 1'b1;
      if (ended && progress_i.sram_fault) fault_q <= vta_isa_pkg::FaultSramRange;
      else if (ended && progress_i.dram_fault) fault_q <= vta_isa_pkg::FaultDramRange;
    end
  end

  assign moves = start_o || progress_i.busy || retire_o;

  assign activity_o.busy = moves && !progress_i.memory_wait;
  assign activity_o.token_wait = pending && !moves;
  assign activity_o.memory_wait = progress_i.memory_wait;

  assign report_o.running = moves || (!pending && !empty)
      || (ended && faults && fault_q == '0);
  assign report_o.active = start_o || progress_i.busy;
  assign report_o.pending = pending;
  assign report_o.fault = fault_q;
  assign report_o.index = index_q;

`ifndef SYNTHESIS
  busy_only_when_started :
  assert property (@(posedge clk_i) disable iff (!rst_ni) progress_i.busy |-> started_q);
  one_instruction_at_a_time :
  assert property (@(posedge clk_i) disable iff (!rst_ni) !(waiting_q && started_q));
`endif

endmodule
