`include "vta_fields.svh"

// Walks the accumulators of a STORE in steps. Each step reads one, and most send a beat.
//
// A plain STORE reads an element anew for each of its beats. One that requantises reads it in the
// first step, and its addend in the second. If an element is a single beat, that makes two steps,
// of which the second sends it.
module vta_store_walk #(
    parameter int Lanes = 16,
    parameter int BeatBytes = 8,
    parameter int LogAccDepth = 11,
    localparam int LogLanes = $clog2(Lanes)
) (
    input logic clk_i,

    input logic         start_i,
    input logic [127:0] instruction_i,
    input logic         step_i,         // the step that the outputs describe is taken

    // What kind of STORE it is, from the cycle after start_i.
    output logic requantises_o,
    output logic adds_o,
    output logic uses_table_o,

    output logic [LogAccDepth-1:0] index_o,
    output logic                   reads_sums_o,
    output logic                   reads_addends_o,
    output logic                   sends_o,
    output logic [   LogLanes-1:0] first_lane_o,     // of the beat, in its element
    output logic [            4:0] block_o,          // of channels
    output logic                   in_range_o        // the element, its addend and its channels
);

  // The first element past a buffer stops the store long before these wrap.
  logic [17:0] element_q, addend_q;
  logic [5:0] block_q;
  logic [15:0] columns_left_q;
  logic [2:0] memory;
  logic [1:0] scales_step;
  logic follows_sums_q, ends_element, ends_row, unused_bits;

  assign memory = `VTA_FIXED_FIELD(instruction_i, Memory);
  assign scales_step = `VTA_FIXED_FIELD_OF(instruction_i, RequantiseScalesStep);
  assign uses_table_o = `VTA_FIXED_FIELD_OF(instruction_i, RequantiseTable);
  assign unused_bits = ^instruction_i;

  assign reads_addends_o = adds_o && follows_sums_q;
  assign reads_sums_o = first_lane_o == '0 && !reads_addends_o;
  assign sends_o = Lanes > BeatBytes || !adds_o || reads_addends_o;
  assign ends_element = sends_o && first_lane_o == LogLanes'(Lanes - BeatBytes);
  assign ends_row = columns_left_q == 16'd1;

  assign index_o = reads_addends_o ? addend_q[LogAccDepth-1:0] : element_q[LogAccDepth-1:0];
  assign block_o = block_q[4:0];
  assign in_range_o = element_q >> LogAccDepth == '0 && !(adds_o && addend_q >> LogAccDepth != '0)
      && !(requantises_o && block_q >= 6'(vta_isa_pkg::ChannelBlocks));

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      requantises_o <= memory >= 3'(vta_isa_pkg::StoreRequantises);
      adds_o <= memory == 3'(vta_isa_pkg::StoreRequantisesAndAdds);
      element_q <= 18'(`VTA_FIXED_FIELD(instruction_i, SramBase));
      addend_q <= 18'(`VTA_FIXED_FIELD_OF(instruction_i, RequantiseAddend));
      block_q <= 6'(`VTA_FIXED_FIELD_OF(instruction_i, RequantiseScales));
      columns_left_q <= `VTA_FIXED_FIELD(instruction_i, XSize);
      first_lane_o <= '0;
      follows_sums_q <= 1'b0;
    end else if (step_i) begin
      follows_sums_q <= reads_sums_o;
      first_lane_o   <= first_lane_o + LogLanes'(BeatBytes);
      if (ends_element) begin
        element_q <= element_q + 1'b1;
        addend_q <= addend_q + 1'b1;
        columns_left_q <= ends_row ? `VTA_FIXED_FIELD(instruction_i, XSize) : columns_left_q - 1'b1;
        if (scales_step == (ends_row ? vta_isa_pkg::StepRow : vta_isa_pkg::StepElement)) begin
          block_q <= block_q + 1'b1;
        end else if (scales_step == vta_isa_pkg::StepElement) begin
          block_q <= 6'(`VTA_FIXED_FIELD_OF(instruction_i, RequantiseScales));
        end
      end
    end
  end

endmodule
