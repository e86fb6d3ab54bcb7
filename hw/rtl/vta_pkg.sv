// Types and constants that the core's modules share. The encodings are in vta_isa_pkg.
package vta_pkg;

  // Zynq-7000 ports are AXI3, which allows no longer burst.
  localparam int MaxBurstBeats = 16;
  // Enough to stream at the reference latency, yet a shared port is never booked far ahead.
  localparam int MaxReadBursts = 8;
  localparam int MaxWriteBursts = 16;

  localparam logic [1:0] AxiOkay = 2'b00;

  // An instruction's place in its launch. No more than 2^28 of them fit in 4 GiB.
  localparam int IndexBits = 28;

  // The multipliers that all lanes share for MUL, three DSP slices each.
  localparam int MulLanes = 4;

  // Each lane of the requantiser takes one DSP slice to scale, and two to add.
  localparam int RequantiserLaneDsps = 3;

  // The fields of a LOAD or STORE that say what moves where.
  typedef struct packed {
    logic [15:0] sram_base;
    logic [31:0] dram_base;
    logic [15:0] y_size;
    logic [15:0] x_size;
    logic [15:0] x_stride;
    logic [3:0]  y_pad_0;
    logic [3:0]  y_pad_1;
    logic [3:0]  x_pad_0;
    logic [3:0]  x_pad_1;
  } transfer_t;

  // The loops of a GEMM or ALU instruction, widened to fit any configuration.
  typedef struct packed {
    logic [15:0] uop_bgn;
    logic [16:0] uop_end;
    logic [13:0] iter_out;
    logic [13:0] iter_in;
    logic [15:0] dst_factor_out;
    logic [15:0] dst_factor_in;
    logic [15:0] src_factor_out;
    logic [15:0] src_factor_in;
    logic [15:0] wgt_factor_out;
    logic [15:0] wgt_factor_in;
  } loops_t;

  // The buffer indices of one micro-op or, when paired, of two. All lie inside their buffers
  // unless out_of_range is set.
  typedef struct packed {
    logic        valid;
    logic        paired;
    logic        ends_inner_loop;
    logic        out_of_range;
    logic [15:0] first_dst;
    logic [15:0] first_src;
    logic [15:0] second_dst;
    logic [15:0] second_src;
    logic [15:0] wgt;
  } step_t;

  // Each AXI port is a request, from its master, and a response. The masters' data and strobes
  // travel beside them, since their width is a parameter and Yosys has no parameterised types.
  typedef struct packed {
    logic        awvalid, wvalid, bready, arvalid, rready;
    logic [13:0] awaddr, araddr;
    logic [31:0] wdata;
    logic [3:0]  wstrb;
  } lite_request_t;

  typedef struct packed {
    logic        awready, wready, bvalid, arready, rvalid;
    logic [1:0]  bresp, rresp;
    logic [31:0] rdata;
  } lite_response_t;

  typedef struct packed {
    logic        arvalid, rready;
    logic [1:0]  arid;
    logic [31:0] araddr;
    logic [7:0]  arlen;
    logic [2:0]  arsize;
  } read_request_t;

  typedef struct packed {
    logic       arready, rvalid, rlast;
    logic [1:0] rid, rresp;
  } read_response_t;

  typedef struct packed {
    logic        awvalid, wvalid, wlast, bready;
    logic [31:0] awaddr;
    logic [7:0]  awlen;
    logic [2:0]  awsize;
  } write_request_t;

  typedef struct packed {
    logic       awready, wready, bvalid;
    logic [1:0] bresp;
  } write_response_t;

  // An AXI address phase. All zeros while not valid, so that clients that take turns merge by OR.
  typedef struct packed {
    logic        valid;
    logic [31:0] address;
    logic [3:0]  length;   // beats - 1
    logic [2:0]  size;     // log2 of the bytes in a beat
  } burst_t;
  localparam int BurstBits = 40;

  // What comes with a beat of read data.
  typedef struct packed {
    logic valid;
    logic last;
    logic error;
  } beat_t;
  localparam int BeatBits = 3;

  // The state of a vta_reader. Readers that take turns merge by OR.
  typedef struct packed {
    logic busy;         // falls as the last element is presented
    logic outstanding;  // beats are due
    logic memory_wait;  // it has asked for data, and none comes in this cycle
    logic valid;        // an element is presented
    logic error;        // that element or an earlier one met a bus error
    logic overflow;     // it stopped at the end of the address space
  } reader_t;

  // What a unit tells the module that started it. Units merge by OR. Faults stay until reset.
  typedef struct packed {
    logic busy;
    logic memory_wait;
    logic sram_fault;
    logic dram_fault;
  } progress_t;

  // What fetch, load, compute and store each tell the status register.
  typedef struct packed {
    logic        running;  // it will change state without help
    logic        active;   // it may have traffic on the bus, so a reset must wait
    logic        pending;  // it holds an instruction that has not retired
    logic [3:0]  fault;
    logic [27:0] index;    // IndexBits
  } report_t;

  // The token queues as one module sees them: a bit for each of its neighbours.
  typedef struct packed {
    logic prev;
    logic next;
  } sides_t;

  // How a module spent a cycle, for the counters.
  typedef struct packed {
    logic busy;
    logic token_wait;
    logic memory_wait;
  } activity_t;

  // What a lane of the accumulator pipeline writes back.
  typedef enum logic [2:0] {
    LaneZero,
    LaneAssign,
    LaneAdd,
    LaneMin,
    LaneMax,
    LaneShift,
    LaneProduct
  } lane_op_e;

  // What is decided about a GEMM or ALU instruction as it starts, from its fields alone.
  typedef struct packed {
    logic [2:0] lane_op;
    logic       uses_gemm;     // reads INP and WGT
    logic       uses_source;   // reads a second accumulator
    logic       holds_source;  // that source stays the same along the inner loop
    logic       pairs_inner;   // two iterations of this loop issue together
    logic       pairs_outer;
  } plan_t;

  // A record on its way into the parameter buffer.
  typedef struct packed {
    logic        valid;
    logic [15:0] index;
    logic [63:0] record;
  } param_write_t;

  // The settings of the requantiser's addition. All but the rounding are signed.
  typedef struct packed {
    logic [1:0]  rounding;
    logic [7:0]  zero;
    logic [7:0]  lowest;
    logic [23:0] own;
    logic [7:0]  highest;
    logic [23:0] other;
    logic [31:0] offset;
  } addition_t;

  // What STORE needs of an accumulator: its low byte, and its value saturated to 24 bits. Both
  // follow from the sign, whether it lies outside 24 bits, and the low 23 bits.
  localparam int CopyBits = 25;

  function automatic logic [CopyBits-1:0] copy_of(input logic [31:0] accumulator);
    copy_of = {accumulator[31], accumulator[31:23] != {9{accumulator[31]}}, accumulator[22:0]};
  endfunction

  function automatic logic [23:0] saturated(input logic [CopyBits-1:0] copy);
    saturated = {copy[24], copy[23] ? {23{!copy[24]}} : copy[22:0]};
  endfunction

  // Shifts a signed number right, and fits it into `bits` bits so that it still rounds and clamps
  // as it would have. The lowest bit is set if any bit was lost below it. The bit beside the sign
  // differs from the sign if any from there up did.
  function automatic logic [63:0] condense(input logic [63:0] value, input logic [5:0] shift,
                                           input int bits);
    logic [63:0] signs, shifted, top;
    logic inexact, is_large;
    signs = {64{value[63]}};
    shifted = $signed(value) >>> shift;
    top = {64{1'b1}} << (bits - 2);
    inexact = (value & ~({64{1'b1}} << shift)) != '0;
    is_large = ((shifted ^ signs) & top) != '0;
    condense = ((signs & top) ^ (64'(is_large) << (bits - 2))) | (shifted & ~top) | 64'(inexact);
  endfunction

  // Enough of a condensed number to make a byte of it: the sign, the bit beside it, eight more, and
  // two after the point. No zero brings a number of 256 or more back inside a byte's range.
  localparam int NarrowBits = 12;

endpackage
