// A Yosys techmap rule for the signed 8 x 8 multipliers that find no DSP slice: four radix-4 Booth
// rows, each on a carry chain. One LUT forms a bit of a row and adds it to the rows before, so a
// product takes 36 of them.
(* techmap_celltype = "$mul" *)
module lut_multiplier (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 8, B_WIDTH = 8, Y_WIDTH = 16;

  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;

  wire _TECHMAP_FAIL_ = !(A_SIGNED && B_SIGNED && A_WIDTH == 8 && B_WIDTH == 8 && Y_WIDTH == 16);

  // A row is A times a digit from -2 to 2, which three bits of B choose. A negative row is inverted
  // here, and its 1 is the chain's carry in. The sum so far comes last, on the LUT's fastest pin.
  // These are truth tables over the six pins.
  localparam [63:0] Low = {32{2'h2}}, Middle = {16{4'hC}}, High = {8{8'hF0}};
  localparam [63:0] BitBelow = {4{16'hFF00}}, Bit = {2{32'hFFFF0000}}, Earlier = ~64'h0 << 32;
  localparam [63:0] Once = Low ^ Middle, Twice = ~Once & (Middle ^ High);
  localparam [63:0] Table = Earlier ^ High ^ (Once & Bit | Twice & BitBelow);

  wire [10:0] a = {A[7], A[7], A, 1'b0};
  wire [8:0] b = {B, 1'b0};

  // Each sum has ten bits. Its low two are final, and the next row adds to the other eight.
  wire [39:0] carried;
  assign carried[7:0] = 8'b0;

  genvar row, i;
  for (row = 0; row < 4; row = row + 1) begin : gen_row
    wire [11:0] earlier = $signed(carried[8*row+:8]);
    wire [11:0] differs, sum, carries;
    wire [12:0] carries_in = {carries, 1'b0};

    // Bits 8 and 9 both add signs, so they share a LUT. But vta_dot_pair inverts the product's
    // sign: the last row gives that inverted already, which takes the inverter off the longest path.
    for (i = 0; i < (row == 3 ? 10 : 9); i = i + 1) begin : gen_bit
      LUT6 #(.INIT(i == 9 ? ~Table : Table)) lut (
          .I0(b[2*row]), .I1(b[2*row+1]), .I2(b[2*row+2]), .I3(a[i]), .I4(a[i+1]), .I5(earlier[i]),
          .O(differs[i]));
    end
    if (row != 3) assign differs[9] = differs[8];
    assign differs[11:10] = 2'b0;

    for (i = 0; i < 12; i = i + 4) begin : gen_chain
      CARRY4 carry (
          .CYINIT(i == 0 ? b[2*row+2] : 1'b0), .CI(carries_in[i]),
          .S(differs[i+:4]), .DI(earlier[i+:4]), .O(sum[i+:4]), .CO(carries[i+:4]));
    end

    assign {carried[8*(row+1)+:8], Y[2*row+:2]} = sum[9:0];
  end

  assign Y[15:8] = {!carried[39], carried[38:32]};
endmodule
