// Generated from the tables in isa/ by `make generate`. Do not edit.
// verilator lint_off UNUSEDPARAM
package vta_isa_pkg;
  localparam int InstructionQueueDepth = 512;
  localparam int TokenQueueDepth = 1024;

  localparam logic [2:0] OpLoad = 3'd0;
  localparam logic [2:0] OpStore = 3'd1;
  localparam logic [2:0] OpGemm = 3'd2;
  localparam logic [2:0] OpFinish = 3'd3;
  localparam logic [2:0] OpAlu = 3'd4;

  localparam logic [2:0] MemUop = 3'd0;
  localparam logic [2:0] MemWgt = 3'd1;
  localparam logic [2:0] MemInp = 3'd2;
  localparam logic [2:0] MemAcc = 3'd3;
  localparam logic [2:0] MemOut = 3'd4;
  localparam logic [2:0] MemAcc8 = 3'd5;

  localparam logic [2:0] AluMin = 3'd0;
  localparam logic [2:0] AluMax = 3'd1;
  localparam logic [2:0] AluAdd = 3'd2;
  localparam logic [2:0] AluShr = 3'd3;
  localparam logic [2:0] AluMul = 3'd4;

  localparam logic [3:0] FaultNone = 4'd0;
  localparam logic [3:0] FaultIllegalInstruction = 4'd1;
  localparam logic [3:0] FaultSramRange = 4'd2;
  localparam logic [3:0] FaultDramRange = 4'd3;
  localparam logic [3:0] FaultDeadlock = 4'd4;
  localparam logic [3:0] FaultNoFinish = 4'd5;
  localparam logic [3:0] FaultRace = 4'd6;
  localparam logic [3:0] FaultUninitialised = 4'd7;
  localparam logic [3:0] FaultPortability = 4'd8;
  localparam logic [3:0] FaultTimeout = 4'd9;
  localparam logic [3:0] FaultUnchecked = 4'd10;
  localparam logic [3:0] FaultUnflushed = 4'd11;
  localparam logic [3:0] FaultStale = 4'd12;

  localparam int NumCounters = 17;
  localparam int CounterCycles = 0;
  localparam int CounterInpLoadNbytes = 1;
  localparam int CounterWgtLoadNbytes = 2;
  localparam int CounterAccLoadNbytes = 3;
  localparam int CounterUopLoadNbytes = 4;
  localparam int CounterOutStoreNbytes = 5;
  localparam int CounterGemmCounter = 6;
  localparam int CounterAluCounter = 7;
  localparam int CounterLoadBusy = 8;
  localparam int CounterLoadTokenWait = 9;
  localparam int CounterLoadMemoryWait = 10;
  localparam int CounterComputeBusy = 11;
  localparam int CounterComputeTokenWait = 12;
  localparam int CounterComputeMemoryWait = 13;
  localparam int CounterStoreBusy = 14;
  localparam int CounterStoreTokenWait = 15;
  localparam int CounterStoreMemoryWait = 16;

  localparam logic [31:0] IdentityValue = 32'h56544B31;
  localparam int ConfigKeyBits = 5;
  localparam logic [13:0] RegFetchControl = 14'h0000;
  localparam logic [13:0] RegInstructionCount = 14'h0010;
  localparam logic [13:0] RegInstructionAddress = 14'h0018;
  localparam logic [13:0] RegIdentity = 14'h0114;
  localparam logic [13:0] RegConfig = 14'h0118;
  localparam logic [13:0] RegCore = 14'h011C;
  localparam logic [13:0] RegStatus = 14'h0120;
  localparam logic [13:0] RegFaultIndex = 14'h0124;
  localparam logic [13:0] RegReset = 14'h0128;
  localparam logic [13:0] RegCounters = 14'h0200;
  localparam logic [13:0] RegLoadControl = 14'h1000;
  localparam logic [13:0] RegInpBase = 14'h1010;
  localparam logic [13:0] RegWgtBase = 14'h1018;
  localparam logic [13:0] RegComputeControl = 14'h2000;
  localparam logic [13:0] RegDoneIn = 14'h2010;
  localparam logic [13:0] RegDone = 14'h2018;
  localparam logic [13:0] RegDoneValid = 14'h201C;
  localparam logic [13:0] RegUopBase = 14'h2020;
  localparam logic [13:0] RegAccBase = 14'h2028;
  localparam logic [13:0] RegStoreControl = 14'h3000;
  localparam logic [13:0] RegOutBase = 14'h3010;

  // Fields, numbered in the order in which they follow each other.
  localparam int FieldTransferOpcode = 0;
  localparam int FieldTransferPopPrev = 1;
  localparam int FieldTransferPopNext = 2;
  localparam int FieldTransferPushPrev = 3;
  localparam int FieldTransferPushNext = 4;
  localparam int FieldTransferMemory = 5;
  localparam int FieldTransferSramBase = 6;
  localparam int FieldTransferDramBase = 7;
  localparam int FieldTransferYSize = 8;
  localparam int FieldTransferXSize = 9;
  localparam int FieldTransferXStride = 10;
  localparam int FieldTransferYPad0 = 11;
  localparam int FieldTransferYPad1 = 12;
  localparam int FieldTransferXPad0 = 13;
  localparam int FieldTransferXPad1 = 14;
  localparam int FieldGemmOpcode = 15;
  localparam int FieldGemmPopPrev = 16;
  localparam int FieldGemmPopNext = 17;
  localparam int FieldGemmPushPrev = 18;
  localparam int FieldGemmPushNext = 19;
  localparam int FieldGemmReset = 20;
  localparam int FieldGemmUopBgn = 21;
  localparam int FieldGemmUopEnd = 22;
  localparam int FieldGemmIterOut = 23;
  localparam int FieldGemmIterIn = 24;
  localparam int FieldGemmDstFactorOut = 25;
  localparam int FieldGemmDstFactorIn = 26;
  localparam int FieldGemmSrcFactorOut = 27;
  localparam int FieldGemmSrcFactorIn = 28;
  localparam int FieldGemmWgtFactorOut = 29;
  localparam int FieldGemmWgtFactorIn = 30;
  localparam int FieldAluOpcode = 31;
  localparam int FieldAluPopPrev = 32;
  localparam int FieldAluPopNext = 33;
  localparam int FieldAluPushPrev = 34;
  localparam int FieldAluPushNext = 35;
  localparam int FieldAluReset = 36;
  localparam int FieldAluUopBgn = 37;
  localparam int FieldAluUopEnd = 38;
  localparam int FieldAluIterOut = 39;
  localparam int FieldAluIterIn = 40;
  localparam int FieldAluDstFactorOut = 41;
  localparam int FieldAluDstFactorIn = 42;
  localparam int FieldAluSrcFactorOut = 43;
  localparam int FieldAluSrcFactorIn = 44;
  localparam int FieldAluAluOpcode = 45;
  localparam int FieldAluUseImm = 46;
  localparam int FieldAluImm = 47;
  localparam int FieldUopDst = 48;
  localparam int FieldUopSrc = 49;
  localparam int FieldUopWgt = 50;

  // u, i, w and a are log2 of the depths of the micro-op, input, weight and accumulator buffers.
  function automatic int field_width(input int field, input int u, input int i, input int w, input int a);
    case (field)
      FieldTransferOpcode: field_width = 3;
      FieldTransferPopPrev: field_width = 1;
      FieldTransferPopNext: field_width = 1;
      FieldTransferPushPrev: field_width = 1;
      FieldTransferPushNext: field_width = 1;
      FieldTransferMemory: field_width = 3;
      FieldTransferSramBase: field_width = 16;
      FieldTransferDramBase: field_width = 32;
      FieldTransferYSize: field_width = 16;
      FieldTransferXSize: field_width = 16;
      FieldTransferXStride: field_width = 16;
      FieldTransferYPad0: field_width = 4;
      FieldTransferYPad1: field_width = 4;
      FieldTransferXPad0: field_width = 4;
      FieldTransferXPad1: field_width = 4;
      FieldGemmOpcode: field_width = 3;
      FieldGemmPopPrev: field_width = 1;
      FieldGemmPopNext: field_width = 1;
      FieldGemmPushPrev: field_width = 1;
      FieldGemmPushNext: field_width = 1;
      FieldGemmReset: field_width = 1;
      FieldGemmUopBgn: field_width = u + 0;
      FieldGemmUopEnd: field_width = u + 1;
      FieldGemmIterOut: field_width = 14;
      FieldGemmIterIn: field_width = 14;
      FieldGemmDstFactorOut: field_width = a + 0;
      FieldGemmDstFactorIn: field_width = a + 0;
      FieldGemmSrcFactorOut: field_width = i + 0;
      FieldGemmSrcFactorIn: field_width = i + 0;
      FieldGemmWgtFactorOut: field_width = w + 0;
      FieldGemmWgtFactorIn: field_width = w + 0;
      FieldAluOpcode: field_width = 3;
      FieldAluPopPrev: field_width = 1;
      FieldAluPopNext: field_width = 1;
      FieldAluPushPrev: field_width = 1;
      FieldAluPushNext: field_width = 1;
      FieldAluReset: field_width = 1;
      FieldAluUopBgn: field_width = u + 0;
      FieldAluUopEnd: field_width = u + 1;
      FieldAluIterOut: field_width = 14;
      FieldAluIterIn: field_width = 14;
      FieldAluDstFactorOut: field_width = a + 0;
      FieldAluDstFactorIn: field_width = a + 0;
      FieldAluSrcFactorOut: field_width = a + 0;
      FieldAluSrcFactorIn: field_width = a + 0;
      FieldAluAluOpcode: field_width = 3;
      FieldAluUseImm: field_width = 1;
      FieldAluImm: field_width = 16;
      FieldUopDst: field_width = a + 0;
      FieldUopSrc: field_width = (a > i ? a : i) + 0;
      FieldUopWgt: field_width = w + 0;
      default: field_width = 0;
    endcase
  endfunction

  // A field that would straddle bit 64 starts there.
  function automatic int field_lsb(input int field, input int u, input int i, input int w, input int a);
    int first, f;
    if (field >= 0) first = 0;
    if (field >= 15) first = 15;
    if (field >= 31) first = 31;
    if (field >= 48) first = 48;
    field_lsb = 0;
    for (f = first; f <= field; f = f + 1) begin
      if (field_lsb < 64 && field_lsb + field_width(f, u, i, w, a) > 64) field_lsb = 64;
      if (f < field) field_lsb = field_lsb + field_width(f, u, i, w, a);
    end
  endfunction
endpackage
// verilator lint_on UNUSEDPARAM
