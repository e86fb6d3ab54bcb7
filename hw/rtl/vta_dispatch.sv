`include "vta_fields.svh"

// What keeps the three modules in step: their queues, the tokens between neighbours, and FINISH.
// Vectors of three are {store, compute, load}.
//
//   load <== tokens ==> compute <== tokens ==> store
module vta_dispatch (
    input logic clk_i,
    input logic rst_ni,

    // From fetch.
    input  logic [                   2:0] push_i,
    output logic [                   2:0] full_o,
    input  logic [                 127:0] instruction_i,
    input  logic [vta_pkg::IndexBits-1:0] index_i,

    // As for vta_issue.
    input  logic [2:0] enable_i,
    output logic [2:0] start_o,
    output logic [2:0] stop_o,
    output logic [2:0] retire_o,
    output logic       finish_o,  // a FINISH retires

    input logic                          flush_i,
    input logic                          faulted_i,
    input logic [vta_pkg::IndexBits-1:0] fault_index_i,

    output logic               [127:0] load_instruction_o,
    input  vta_pkg::progress_t         load_progress_i,
    output vta_pkg::report_t           load_report_o,
    output vta_pkg::activity_t         load_activity_o,

    output logic               [127:0] compute_instruction_o,
    input  vta_pkg::progress_t         compute_progress_i,
    output vta_pkg::report_t           compute_report_o,
    output vta_pkg::activity_t         compute_activity_o,

    output logic               [127:0] store_instruction_o,
    input  vta_pkg::progress_t         store_progress_i,
    output vta_pkg::report_t           store_report_o,
    output vta_pkg::activity_t         store_activity_o
);

  localparam int Load = 0, Compute = 1, Store = 2;

  logic [2:0] available_prev, take_prev, room_prev, give_prev;
  logic [2:0] available_next, take_next, room_next, give_next;
  logic is_finish, barrier_passed;
  logic [63:0] stamp;
  logic [127:0] stamped;

  // The second word of a FINISH is free to carry its stamp through the queue.
  assign stamped = `VTA_FIXED_FIELD(instruction_i, Opcode) == vta_isa_pkg::OpFinish ?
      {stamp, instruction_i[63:0]} : instruction_i;

  vta_issue i_load_issue (
      .clk_i,
      .rst_ni,
      .push_i(push_i[Load]),
      .instruction_i,
      .index_i,
      .full_o(full_o[Load]),
      .available_i({available_prev[Load], available_next[Load]}),
      .take_o({take_prev[Load], take_next[Load]}),
      .room_i({room_prev[Load], room_next[Load]}),
      .give_o({give_prev[Load], give_next[Load]}),
      .enable_i(enable_i[Load]),
      .start_o(start_o[Load]),
      .instruction_o(load_instruction_o),
      .stop_o(stop_o[Load]),
      .progress_i(load_progress_i),
      .may_retire_i(1'b1),
      .retire_o(retire_o[Load]),
      .flush_i,
      .faulted_i,
      .fault_index_i,
      .report_o(load_report_o),
      .activity_o(load_activity_o)
  );

  vta_issue i_compute_issue (
      .clk_i,
      .rst_ni,
      .push_i(push_i[Compute]),
      .instruction_i(stamped),
      .index_i,
      .full_o(full_o[Compute]),
      .available_i({available_prev[Compute], available_next[Compute]}),
      .take_o({take_prev[Compute], take_next[Compute]}),
      .room_i({room_prev[Compute], room_next[Compute]}),
      .give_o({give_prev[Compute], give_next[Compute]}),
      .enable_i(enable_i[Compute]),
      .start_o(start_o[Compute]),
      .instruction_o(compute_instruction_o),
      .stop_o(stop_o[Compute]),
      .progress_i(compute_progress_i),
      .may_retire_i(!is_finish || barrier_passed),
      .retire_o(retire_o[Compute]),
      .flush_i,
      .faulted_i,
      .fault_index_i,
      .report_o(compute_report_o),
      .activity_o(compute_activity_o)
  );

  vta_issue i_store_issue (
      .clk_i,
      .rst_ni,
      .push_i(push_i[Store]),
      .instruction_i,
      .index_i,
      .full_o(full_o[Store]),
      .available_i({available_prev[Store], available_next[Store]}),
      .take_o({take_prev[Store], take_next[Store]}),
      .room_i({room_prev[Store], room_next[Store]}),
      .give_o({give_prev[Store], give_next[Store]}),
      .enable_i(enable_i[Store]),
      .start_o(start_o[Store]),
      .instruction_o(store_instruction_o),
      .stop_o(stop_o[Store]),
      .progress_i(store_progress_i),
      .may_retire_i(1'b1),
      .retire_o(retire_o[Store]),
      .flush_i,
      .faulted_i,
      .fault_index_i,
      .report_o(store_report_o),
      .activity_o(store_activity_o)
  );

  for (genvar m = Load; m < Store; m++) begin : gen_tokens
    vta_tokens i_forward (
        .clk_i,
        .rst_ni,
        .give_i(give_next[m]),
        .room_o(room_next[m]),
        .take_i(take_prev[m+1]),
        .available_o(available_prev[m+1])
    );

    vta_tokens i_backward (
        .clk_i,
        .rst_ni,
        .give_i(give_prev[m+1]),
        .room_o(room_prev[m+1]),
        .take_i(take_next[m]),
        .available_o(available_next[m])
    );
  end

  // A side without a neighbour never waits, and its tokens go nowhere.
  logic unused_tokens;
  assign {available_prev[Load], room_prev[Load], available_next[Store], room_next[Store]} = '1;
  assign unused_tokens = ^{take_prev[Load], give_prev[Load], take_next[Store], give_next[Store]};

  vta_barrier i_barrier (
      .clk_i,
      .rst_ni,
      .dispatched_i({push_i[Store], push_i[Load]}),
      .retired_i({retire_o[Store], retire_o[Load]}),
      .stamp_o(stamp),
      .stamp_i(compute_instruction_o[127:64]),
      .passed_o(barrier_passed)
  );

  assign is_finish = `VTA_FIXED_FIELD(compute_instruction_o, Opcode) == vta_isa_pkg::OpFinish;
  assign finish_o  = retire_o[Compute] && is_finish;

endmodule
