// A Yosys techmap rule that gives an addition a carry chain of its own, at one LUT a bit. Yosys would
// merge a sum of several terms into a tree of full adders, which takes a quarter more.
(* techmap_celltype = "$add" *)
module chain_adder (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;

  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;

  wire [Y_WIDTH-1:0] differs, carries;

  \$alu #(
      .A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED),
      .A_WIDTH(A_WIDTH), .B_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH)
  ) _TECHMAP_REPLACE_ (.A(A), .B(B), .CI(1'b0), .BI(1'b0), .X(differs), .Y(Y), .CO(carries));
endmodule
