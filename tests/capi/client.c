/* A C program for upstream's interface. It takes 3 from a product, twice, in the way that its
 * arguments name, and exits with 0 if the results are right and 3 if they are not. */

#include <pynq_driver.h>
#include <string.h>
#include <vta/driver.h>
#include <vta/hw_spec.h>

enum { kInstructions = 8, kWrongResult = 3 };

static char** arguments;
static int* bystander; /* The host counts its raw runs here, while the device works. */

static int wants(const char* word) {
  for (char** next = arguments; *next != NULL; ++next) {
    if (strcmp(*next, word) == 0) return 1;
  }
  return 0;
}

static VTAMemInsn transfer(int opcode, int memory, void* data, unsigned element_bytes) {
  return (VTAMemInsn){.opcode = opcode,
                      .memory_type = memory,
                      .dram_base = VTAMemGetPhyAddr(data) / element_bytes,
                      .y_size = 1,
                      .x_size = 1,
                      .x_stride = 1};
}

static void launch_by_hand(uint32_t address, uint32_t count) {
  void* fetch = VTAMapRegister(VTA_FETCH_ADDR);
  VTAWriteMappedReg(fetch, VTA_FETCH_INSN_COUNT_OFFSET, count);
  VTAWriteMappedReg(fetch, VTA_FETCH_INSN_ADDR_OFFSET, address);
  VTAWriteMappedReg(fetch, 0, VTA_START);
  VTAWriteMappedReg(VTAMapRegister(VTA_LOAD_ADDR), 0, VTA_AUTORESTART);
  VTAWriteMappedReg(VTAMapRegister(VTA_COMPUTE_ADDR), 0, VTA_AUTORESTART);
  if (!wants("no-store")) VTAWriteMappedReg(VTAMapRegister(VTA_STORE_ADDR), 0, VTA_AUTORESTART);
  VTAUnmapRegister(fetch);
}

static int is_done(void) {
  return VTAReadMappedReg(VTAMapRegister(VTA_COMPUTE_ADDR), VTA_COMPUTE_DONE_RD_OFFSET) == VTA_DONE;
}

static int run(union VTAInsn* code) {
  const uint32_t count = wants("no-finish") ? kInstructions - 1 : kInstructions;
  if (!wants("raw")) return VTADeviceRun(VTADeviceAlloc(), VTAMemGetPhyAddr(code), count, 1);
  launch_by_hand(cma_get_phy_addr(code), 2);
  if (is_done()) return kWrongResult;
  launch_by_hand(cma_get_phy_addr(code + 2), count - 2);
  ++*bystander;
  while (!is_done()) {
  }
  return 0;
}

int main(int argc, char** argv) {
  arguments = argv + (argc > 0);
  const int cached = wants("uncached") ? VTA_NOT_CACHED : VTA_CACHED;
  int8_t* inp = VTAMemAlloc(VTA_MAX_XFER, cached);
  int8_t* wgt = VTAMemAlloc(VTA_WGT_ELEM_BYTES, cached);
  int8_t* out = cma_alloc(VTA_OUT_ELEM_BYTES, cached);
  VTAUop* uop = VTAMemAlloc(sizeof *uop, VTA_NOT_CACHED);
  union VTAInsn* code = VTAMemAlloc(kInstructions * sizeof *code, VTA_NOT_CACHED);
  bystander = VTAMemAlloc(sizeof *bystander, cached);
  if (wants("huge")) return VTAMemAlloc((size_t)-1, cached) == NULL ? 0 : kWrongResult;

  const VTAGemInsn once = {.opcode = VTA_OPCODE_GEMM, .uop_end = 1, .iter_out = 1, .iter_in = 1};
  *uop = (VTAUop){.dst_idx = 5, .src_idx = 5, .wgt_idx = 0};
  code[0].mem = transfer(VTA_OPCODE_LOAD, VTA_MEM_ID_UOP, uop, VTA_UOP_ELEM_BYTES);
  code[1].mem = transfer(VTA_OPCODE_LOAD, VTA_MEM_ID_WGT, wgt, VTA_WGT_ELEM_BYTES);
  code[2].mem = transfer(VTA_OPCODE_LOAD, VTA_MEM_ID_INP, inp, VTA_INP_ELEM_BYTES);
  code[2].mem.sram_base = 5;
  code[2].mem.push_next_dep = 1;
  code[3].gemm = code[4].gemm = once;
  code[3].gemm.reset_reg = 1;
  code[4].gemm.pop_prev_dep = !wants("race");
  code[5].alu = (VTAAluInsn){.opcode = VTA_OPCODE_ALU,
                             .push_next_dep = 1,
                             .uop_end = 1,
                             .iter_out = 1,
                             .iter_in = 3,
                             .alu_opcode = VTA_ALU_OPCODE_ADD,
                             .use_imm = 1,
                             .imm = -1};
  code[6].mem = transfer(VTA_OPCODE_STORE, VTA_MEM_ID_OUT, out, VTA_OUT_ELEM_BYTES);
  code[6].mem.sram_base = 5;
  code[6].mem.pop_prev_dep = code[6].mem.push_prev_dep = 1;
  code[7].generic = (VTAGenericInsn){.opcode = VTA_OPCODE_FINISH, .pop_next_dep = 1};

  for (int scale = 1; scale <= 2; ++scale) {
    for (int i = 0; i < VTA_BLOCK_IN; ++i) {
      inp[i] = (int8_t)i;
      wgt[i * VTA_BLOCK_IN + i] = (int8_t)scale;
    }
    if (wants("flush")) {
      VTAFlushCache(inp, VTAMemGetPhyAddr(inp), VTA_INP_ELEM_BYTES);
      cma_flush_cache(wgt, cma_get_phy_addr(wgt), VTA_WGT_ELEM_BYTES);
    }
    const int status = run(code);
    if (status != 0) {
      puts("the run failed");
      return status;
    }
    if (wants("invalidate")) VTAInvalidateCache(out, VTAMemGetPhyAddr(out), VTA_OUT_ELEM_BYTES);
    int8_t result[VTA_BLOCK_OUT];
    VTAMemCopyToHost(result, out, sizeof result);
    for (int i = 0; i < VTA_BLOCK_OUT; ++i) {
      if (result[i] != scale * i - 3) return kWrongResult;
    }
    if (wants("raw") && *bystander != scale) return kWrongResult;
  }
  VTAMemFree(inp);
  cma_free(out);
  return 0;
}
