// A memory with one write port and one read port. Read data follows the address by a cycle and
// stays until the next read. Reading the word that is being written gives undefined data.
module vta_ram #(
    parameter int Width = 32,
    parameter int LogDepth = 9,
    // verilator lint_off UNUSEDPARAM
    parameter Style = "auto"  // for synthesis: "distributed" builds it from LUTs
    // verilator lint_on UNUSEDPARAM
) (
    input logic clk_i,

    input logic                write_i,
    input logic [LogDepth-1:0] write_index_i,
    input logic [   Width-1:0] write_data_i,

    input  logic                read_i,
    input  logic [LogDepth-1:0] read_index_i,
    output logic [   Width-1:0] read_data_o
);

  (* no_rw_check, ram_style = Style *) logic [Width-1:0] words[2**LogDepth];

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= words[read_index_i];
    if (write_i) words[write_index_i] <= write_data_i;
  end

endmodule
