// The accumulator buffer and the arithmetic around it: for each bank a GEMM unit and an ALU, and
// for all of them one source register and one multiplier.
module vta_datapath #(
    parameter int Batch = 1,
    parameter int Block = 16,
    parameter int Banks = 1,
    parameter int LogAccDepth = 11,
    parameter int MulLanes = 4,
    parameter int GemmDsps = 208,
    localparam int Lanes = Batch * Block,
    localparam int LogRows = LogAccDepth - $clog2(Banks),
    localparam int OutBits = vta_pkg::CopyBits * Lanes
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                  start_i,
    input  logic           [15:0] immediate_i,
    input  vta_pkg::plan_t        plan_i,
    output logic                  busy_o,

    // From vta_scheduler. For a GEMM, inputs and weights follow a cycle later.
    input logic [        Banks-1:0] valid_i,
    input logic [Banks*LogRows-1:0] rows_i,
    input logic                     fetches_source_i,
    input logic                     starts_mul_i,
    input logic [Banks*8*Lanes-1:0] inputs_i,
    input logic [8*Block*Block-1:0] weights_i,

    input logic                   fill_i,
    input logic [LogAccDepth-1:0] fill_index_i,
    input logic [   32*Lanes-1:0] fill_data_i,

    input  logic                   out_read_i,
    input  logic [LogAccDepth-1:0] out_index_i,
    output logic [    OutBits-1:0] out_data_o
);

  // A GEMM reads its accumulator this late, to meet its sums in the execute stage.
  localparam int GemmDelay = 3;

  logic [32*Lanes-1:0] operand, source_q, products;
  logic [Banks-1:0] banks_busy;

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    logic [GemmDelay-1:0] gemm_valid_q;
    logic [GemmDelay*LogRows-1:0] gemm_rows_q;
    logic [LogRows-1:0] row;
    logic [32*Lanes-1:0] sums, bank_operand;
    logic [OutBits-1:0] out_data;
    logic bank_busy;

    assign row = rows_i[LogRows*bank+:LogRows];
    assign banks_busy[bank] = valid_i[bank] || gemm_valid_q != '0 || bank_busy;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) gemm_valid_q <= '0;
      else gemm_valid_q <= {gemm_valid_q[GemmDelay-2:0], valid_i[bank] && plan_i.uses_gemm};
      gemm_rows_q <= {gemm_rows_q[(GemmDelay-1)*LogRows-1:0], row};
    end

    vta_gemm #(
        .Batch(Batch),
        .Block(Block),
        .DspPairs(GemmDsps / Block - bank * Lanes / 2)
    ) i_gemm (
        .clk_i,
        .valid_i (gemm_valid_q[0]),
        .inputs_i(inputs_i[8*Lanes*bank+:8*Lanes]),
        .weights_i,
        .sums_o  (sums)
    );

    vta_bank #(
        .Lanes  (Lanes),
        .LogRows(LogRows)
    ) i_bank (
        .clk_i,
        .rst_ni,
        .valid_i(plan_i.uses_gemm ? gemm_valid_q[GemmDelay-1] : valid_i[bank]),
        .update_i(!fetches_source_i && !starts_mul_i),
        .row_i(plan_i.uses_gemm ? gemm_rows_q[(GemmDelay-1)*LogRows+:LogRows] : row),
        .busy_o(bank_busy),
        .op_i(plan_i.lane_op),
        .takes_sums_i(plan_i.uses_gemm),
        .source_i(source_q),
        .sums_i(sums),
        .products_i(products),
        .operand_o(bank_operand),
        .fill_i(fill_i && (Banks == 1 || fill_index_i[0] == 1'(bank))),
        .fill_row_i(fill_index_i[LogAccDepth-1-:LogRows]),
        .fill_data_i,
        .out_read_i,
        .out_row_i(out_index_i[LogAccDepth-1-:LogRows]),
        .out_data_o(out_data)
    );
  end

  assign busy_o = banks_busy != '0;

  if (Banks == 1) begin : gen_one_bank
    assign operand = gen_bank[0].bank_operand;
    assign out_data_o = gen_bank[0].out_data;
  end else begin : gen_two_banks
    logic forward_valid_q, forward_odd_q, execute_odd_q, out_odd_q;

    always_ff @(posedge clk_i) begin
      if (forward_valid_q) execute_odd_q <= forward_odd_q;
      forward_valid_q <= valid_i != '0;
      forward_odd_q   <= valid_i[1];
      if (out_read_i) out_odd_q <= out_index_i[0];
    end

    assign operand = execute_odd_q ? gen_bank[1].bank_operand : gen_bank[0].bank_operand;
    assign out_data_o = out_odd_q ? gen_bank[1].out_data : gen_bank[0].out_data;
  end

  // A row that is only read reaches the execute stage two cycles later, already forwarded.
  logic [1:0] fetches_source_q, starts_mul_q;

  always_ff @(posedge clk_i) begin
    if (start_i) source_q <= {Lanes{{16{immediate_i[15]}}, immediate_i}};
    else if (fetches_source_q[1]) source_q <= operand;
    fetches_source_q <= {fetches_source_q[0], fetches_source_i};
    starts_mul_q <= {starts_mul_q[0], starts_mul_i};
  end

  vta_multiplier #(
      .Lanes(Lanes),
      .GroupLanes(MulLanes)
  ) i_multiplier (
      .clk_i,
      .rst_ni,
      .start_i(starts_mul_q[1]),
      .a_i(operand),
      .b_i(source_q),
      .products_o(products)
  );

  logic unused_plan;
  assign unused_plan = ^plan_i;

endmodule
