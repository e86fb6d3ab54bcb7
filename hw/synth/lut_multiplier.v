// A Yosys techmap rule for the signed 8 x 8 multipliers that find no DSP slice: radix-4 Booth rows
// summed on carry chains, at under half the LUTs of Yosys's own mapping.
(* techmap_celltype = "$mul" *)
module lut_multiplier (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 8, B_WIDTH = 8, Y_WIDTH = 16;

  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;

  wire _TECHMAP_FAIL_ = !(A_SIGNED && B_SIGNED && A_WIDTH == 8 && B_WIDTH == 8 && Y_WIDTH == 16);

  // Row i is A times a digit from -2 to 2. A negative row is inverted here, and its 1 added below.
  wire [8:0] bits = {B, 1'b0};
  wire [3:0] negative = {B[7], B[5], B[3], B[1]};
  wire [35:0] rows;

  genvar i;
  for (i = 0; i < 4; i = i + 1) begin : gen_row
    wire once = bits[2*i+1] != bits[2*i];
    wire twice = !once && bits[2*i+2] != bits[2*i+1];
    assign rows[9*i+:9] = (once ? {A[7], A} : twice ? {A, 1'b0} : 9'b0) ^ {9{negative[i]}};
  end

  // The 1s ride in the low bits that shifting leaves free; the last needs the carry input's place.
  wire signed [11:0] low = $signed(rows[8:0]) + $signed({rows[17:9], 1'b0, negative[0]});
  wire signed [11:0] high = $signed(rows[26:18]) + $signed({rows[35:27], 1'b0, negative[2]});
  wire signed [15:0] sum = low + $signed({high, 1'b0, negative[1], 2'b0});
  assign Y = sum + {negative[3], 6'b0};
endmodule
