/* Generated from isa/fields.hpp and isa/registers.hpp by `make generate`. Do not edit. */
/* clang-format off */
#ifndef VTA_HW_SPEC_H_
#define VTA_HW_SPEC_H_

#include <stdint.h>

/* The default configuration. For another, pass -D for each value of its vta_config.json. */
#ifndef VTA_LOG_BATCH
#define VTA_LOG_BATCH 0
#endif
#ifndef VTA_LOG_BLOCK
#define VTA_LOG_BLOCK 4
#endif
#ifndef VTA_LOG_UOP_BUFF_SIZE
#define VTA_LOG_UOP_BUFF_SIZE 15
#endif
#ifndef VTA_LOG_INP_BUFF_SIZE
#define VTA_LOG_INP_BUFF_SIZE 15
#endif
#ifndef VTA_LOG_WGT_BUFF_SIZE
#define VTA_LOG_WGT_BUFF_SIZE 18
#endif
#ifndef VTA_LOG_ACC_BUFF_SIZE
#define VTA_LOG_ACC_BUFF_SIZE 17
#endif
#ifndef VTA_LOG_BLOCK_IN
#define VTA_LOG_BLOCK_IN VTA_LOG_BLOCK
#endif
#ifndef VTA_LOG_BLOCK_OUT
#define VTA_LOG_BLOCK_OUT VTA_LOG_BLOCK
#endif
#ifndef VTA_LOG_INP_WIDTH
#define VTA_LOG_INP_WIDTH 3
#endif
#ifndef VTA_LOG_WGT_WIDTH
#define VTA_LOG_WGT_WIDTH 3
#endif
#ifndef VTA_LOG_ACC_WIDTH
#define VTA_LOG_ACC_WIDTH 5
#endif
#ifndef VTA_LOG_OUT_WIDTH
#define VTA_LOG_OUT_WIDTH VTA_LOG_INP_WIDTH
#endif
#ifndef VTA_LOG_OUT_BUFF_SIZE
#define VTA_LOG_OUT_BUFF_SIZE (VTA_LOG_ACC_BUFF_SIZE - VTA_LOG_ACC_WIDTH + VTA_LOG_OUT_WIDTH)
#endif
#ifndef VTA_LOG_BUS_WIDTH
#define VTA_LOG_BUS_WIDTH 6
#endif
#ifndef VTA_COHERENT_ACCESSES
#define VTA_COHERENT_ACCESSES 0
#endif
#ifndef VTA_TARGET_PYNQ
#define VTA_TARGET_PYNQ 1
#endif
#ifndef VTA_IP_REG_MAP_RANGE
#define VTA_IP_REG_MAP_RANGE 0x1000
#endif
#ifndef VTA_FETCH_ADDR
#define VTA_FETCH_ADDR 0x43c00000
#endif
#ifndef VTA_LOAD_ADDR
#define VTA_LOAD_ADDR 0x43c01000
#endif
#ifndef VTA_COMPUTE_ADDR
#define VTA_COMPUTE_ADDR 0x43c02000
#endif
#ifndef VTA_STORE_ADDR
#define VTA_STORE_ADDR 0x43c03000
#endif
#ifndef VTA_FETCH_INSN_COUNT_OFFSET
#define VTA_FETCH_INSN_COUNT_OFFSET 0x10
#endif
#ifndef VTA_FETCH_INSN_ADDR_OFFSET
#define VTA_FETCH_INSN_ADDR_OFFSET 0x18
#endif
#ifndef VTA_LOAD_INP_ADDR_OFFSET
#define VTA_LOAD_INP_ADDR_OFFSET 0x10
#endif
#ifndef VTA_LOAD_WGT_ADDR_OFFSET
#define VTA_LOAD_WGT_ADDR_OFFSET 0x18
#endif
#ifndef VTA_COMPUTE_DONE_WR_OFFSET
#define VTA_COMPUTE_DONE_WR_OFFSET 0x10
#endif
#ifndef VTA_COMPUTE_DONE_RD_OFFSET
#define VTA_COMPUTE_DONE_RD_OFFSET 0x18
#endif
#ifndef VTA_COMPUTE_UOP_ADDR_OFFSET
#define VTA_COMPUTE_UOP_ADDR_OFFSET 0x20
#endif
#ifndef VTA_COMPUTE_BIAS_ADDR_OFFSET
#define VTA_COMPUTE_BIAS_ADDR_OFFSET 0x28
#endif
#ifndef VTA_STORE_OUT_ADDR_OFFSET
#define VTA_STORE_OUT_ADDR_OFFSET 0x10
#endif

/* Sizes. A WIDTH is in bits, a SIZE in bytes, and a DEPTH in elements. */
#define VTA_LOG_INS_WIDTH 7
#define VTA_LOG_UOP_WIDTH 5
#define VTA_BATCH (1 << VTA_LOG_BATCH)
#define VTA_BLOCK_IN (1 << VTA_LOG_BLOCK_IN)
#define VTA_BLOCK_OUT (1 << VTA_LOG_BLOCK_OUT)
#define VTA_BUS_WIDTH (1 << VTA_LOG_BUS_WIDTH)
#define VTA_INS_WIDTH (1 << VTA_LOG_INS_WIDTH)
#define VTA_UOP_WIDTH (1 << VTA_LOG_UOP_WIDTH)
#define VTA_INP_WIDTH (1 << VTA_LOG_INP_WIDTH)
#define VTA_WGT_WIDTH (1 << VTA_LOG_WGT_WIDTH)
#define VTA_ACC_WIDTH (1 << VTA_LOG_ACC_WIDTH)
#define VTA_OUT_WIDTH (1 << VTA_LOG_OUT_WIDTH)
#define VTA_UOP_BUFF_SIZE (1 << VTA_LOG_UOP_BUFF_SIZE)
#define VTA_INP_BUFF_SIZE (1 << VTA_LOG_INP_BUFF_SIZE)
#define VTA_WGT_BUFF_SIZE (1 << VTA_LOG_WGT_BUFF_SIZE)
#define VTA_ACC_BUFF_SIZE (1 << VTA_LOG_ACC_BUFF_SIZE)
#define VTA_INS_ELEM_BYTES (VTA_INS_WIDTH / 8)
#define VTA_UOP_ELEM_BYTES (VTA_UOP_WIDTH / 8)
#define VTA_LOG_UOP_BUFF_DEPTH (VTA_LOG_UOP_BUFF_SIZE + 3 - VTA_LOG_UOP_WIDTH)
#define VTA_UOP_BUFF_DEPTH (1 << VTA_LOG_UOP_BUFF_DEPTH)

#define VTA_INP_MATRIX_WIDTH (VTA_BATCH * VTA_BLOCK_IN * VTA_INP_WIDTH)
#define VTA_INP_ELEM_BYTES (VTA_INP_MATRIX_WIDTH / 8)
#define INP_MAT_AXI_RATIO (VTA_INP_MATRIX_WIDTH / VTA_BUS_WIDTH)
#define VTA_LOG_INP_BUFF_DEPTH \
  (VTA_LOG_INP_BUFF_SIZE + 3 - VTA_LOG_BATCH - VTA_LOG_BLOCK_IN - VTA_LOG_INP_WIDTH)
#define VTA_INP_BUFF_DEPTH (1 << VTA_LOG_INP_BUFF_DEPTH)

#define VTA_WGT_MATRIX_WIDTH (VTA_BLOCK_OUT * VTA_BLOCK_IN * VTA_WGT_WIDTH)
#define VTA_WGT_ELEM_BYTES (VTA_WGT_MATRIX_WIDTH / 8)
#define WGT_MAT_AXI_RATIO (VTA_WGT_MATRIX_WIDTH / VTA_BUS_WIDTH)
#define VTA_LOG_WGT_BUFF_DEPTH \
  (VTA_LOG_WGT_BUFF_SIZE + 3 - VTA_LOG_BLOCK_OUT - VTA_LOG_BLOCK_IN - VTA_LOG_WGT_WIDTH)
#define VTA_WGT_BUFF_DEPTH (1 << VTA_LOG_WGT_BUFF_DEPTH)

#define VTA_ACC_MATRIX_WIDTH (VTA_BATCH * VTA_BLOCK_OUT * VTA_ACC_WIDTH)
#define VTA_ACC_ELEM_BYTES (VTA_ACC_MATRIX_WIDTH / 8)
#define ACC_MAT_AXI_RATIO (VTA_ACC_MATRIX_WIDTH / VTA_BUS_WIDTH)
#define VTA_LOG_ACC_BUFF_DEPTH \
  (VTA_LOG_ACC_BUFF_SIZE + 3 - VTA_LOG_BATCH - VTA_LOG_BLOCK_OUT - VTA_LOG_ACC_WIDTH)
#define VTA_ACC_BUFF_DEPTH (1 << VTA_LOG_ACC_BUFF_DEPTH)

#define VTA_OUT_MATRIX_WIDTH (VTA_BATCH * VTA_BLOCK_OUT * VTA_OUT_WIDTH)
#define VTA_OUT_ELEM_BYTES (VTA_OUT_MATRIX_WIDTH / 8)
#define OUT_MAT_AXI_RATIO (VTA_OUT_MATRIX_WIDTH / VTA_BUS_WIDTH)
#define VTA_LOG_OUT_BUFF_DEPTH \
  (VTA_LOG_OUT_BUFF_SIZE + 3 - VTA_LOG_BATCH - VTA_LOG_BLOCK_OUT - VTA_LOG_OUT_WIDTH)
#define VTA_OUT_BUFF_DEPTH (1 << VTA_LOG_OUT_BUFF_DEPTH)

/* Codes and fields. */
#define VTA_OPCODE_LOAD 0
#define VTA_OPCODE_STORE 1
#define VTA_OPCODE_GEMM 2
#define VTA_OPCODE_FINISH 3
#define VTA_OPCODE_ALU 4
#define VTA_ALU_OPCODE_MIN 0
#define VTA_ALU_OPCODE_MAX 1
#define VTA_ALU_OPCODE_ADD 2
#define VTA_ALU_OPCODE_SHR 3
#define VTA_ALU_OPCODE_MUL 4
#define VTA_MEM_ID_UOP 0
#define VTA_MEM_ID_WGT 1
#define VTA_MEM_ID_INP 2
#define VTA_MEM_ID_ACC 3
#define VTA_MEM_ID_OUT 4
#define VTA_MEM_ID_ACC_8BIT 5
#define VTA_OPCODE_BIT_WIDTH 3
#define VTA_ALU_OPCODE_BIT_WIDTH 3
#define VTA_MEMOP_ID_BIT_WIDTH 3
#define VTA_MEMOP_SRAM_ADDR_BIT_WIDTH 16
#define VTA_MEMOP_DRAM_ADDR_BIT_WIDTH 32
#define VTA_MEMOP_SIZE_BIT_WIDTH 16
#define VTA_MEMOP_STRIDE_BIT_WIDTH 16
#define VTA_MEMOP_PAD_BIT_WIDTH 4
#define VTA_LOOP_ITER_WIDTH 14
#define VTA_ALUOP_IMM_BIT_WIDTH 16
#define VTA_MEMOP_PAD_VAL_BIT_WIDTH 2
#define VTA_SHR_ARG_BIT_WIDTH VTA_LOG_ACC_WIDTH
#define VTA_MUL_ARG_BIT_WIDTH 8

#ifndef MAX
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif

#define VTA_UOP_GEM_0_0 0
#define VTA_UOP_GEM_0_1 (VTA_UOP_GEM_0_0 + VTA_LOG_ACC_BUFF_DEPTH - 1)
#define VTA_UOP_ALU_0_0 0
#define VTA_UOP_ALU_0_1 (VTA_UOP_ALU_0_0 + VTA_LOG_ACC_BUFF_DEPTH - 1)
#define VTA_UOP_GEM_1_0 (VTA_UOP_GEM_0_1 + 1)
#define VTA_UOP_GEM_1_1 (VTA_UOP_GEM_1_0 + MAX(VTA_LOG_ACC_BUFF_DEPTH, VTA_LOG_INP_BUFF_DEPTH) - 1)
#define VTA_UOP_ALU_1_0 (VTA_UOP_GEM_0_1 + 1)
#define VTA_UOP_ALU_1_1 (VTA_UOP_ALU_1_0 + MAX(VTA_LOG_ACC_BUFF_DEPTH, VTA_LOG_INP_BUFF_DEPTH) - 1)
#define VTA_UOP_GEM_2_0 (VTA_UOP_GEM_1_1 + 1)
#define VTA_UOP_GEM_2_1 (VTA_UOP_GEM_2_0 + VTA_LOG_WGT_BUFF_DEPTH - 1)

typedef struct {
  uint32_t dst_idx : VTA_LOG_ACC_BUFF_DEPTH;
  uint32_t src_idx : MAX(VTA_LOG_ACC_BUFF_DEPTH, VTA_LOG_INP_BUFF_DEPTH);
  uint32_t wgt_idx : VTA_LOG_WGT_BUFF_DEPTH;
} VTAUop;

typedef struct {
  uint64_t opcode : 3;
  uint64_t pop_prev_dep : 1;
  uint64_t pop_next_dep : 1;
  uint64_t push_prev_dep : 1;
  uint64_t push_next_dep : 1;
  uint64_t pad_0 : 57;
  uint64_t pad_1 : 64;
} VTAGenericInsn;

typedef struct {
  uint64_t opcode : 3;
  uint64_t pop_prev_dep : 1;
  uint64_t pop_next_dep : 1;
  uint64_t push_prev_dep : 1;
  uint64_t push_next_dep : 1;
  uint64_t memory_type : 3;
  uint64_t sram_base : 16;
  uint64_t dram_base : 32;
  uint64_t y_size : 16;
  uint64_t x_size : 16;
  uint64_t x_stride : 16;
  uint64_t y_pad_0 : 4;
  uint64_t y_pad_1 : 4;
  uint64_t x_pad_0 : 4;
  uint64_t x_pad_1 : 4;
} VTAMemInsn;

typedef struct {
  uint64_t opcode : 3;
  uint64_t pop_prev_dep : 1;
  uint64_t pop_next_dep : 1;
  uint64_t push_prev_dep : 1;
  uint64_t push_next_dep : 1;
  uint64_t reset_reg : 1;
  uint64_t uop_bgn : VTA_LOG_UOP_BUFF_DEPTH;
  uint64_t uop_end : VTA_LOG_UOP_BUFF_DEPTH + 1;
  uint64_t iter_out : 14;
  uint64_t iter_in : 14;
  uint64_t dst_factor_out : VTA_LOG_ACC_BUFF_DEPTH;
  uint64_t dst_factor_in : VTA_LOG_ACC_BUFF_DEPTH;
  uint64_t src_factor_out : VTA_LOG_INP_BUFF_DEPTH;
  uint64_t src_factor_in : VTA_LOG_INP_BUFF_DEPTH;
  uint64_t wgt_factor_out : VTA_LOG_WGT_BUFF_DEPTH;
  uint64_t wgt_factor_in : VTA_LOG_WGT_BUFF_DEPTH;
} VTAGemInsn;

typedef struct {
  uint64_t opcode : 3;
  uint64_t pop_prev_dep : 1;
  uint64_t pop_next_dep : 1;
  uint64_t push_prev_dep : 1;
  uint64_t push_next_dep : 1;
  uint64_t reset_reg : 1;
  uint64_t uop_bgn : VTA_LOG_UOP_BUFF_DEPTH;
  uint64_t uop_end : VTA_LOG_UOP_BUFF_DEPTH + 1;
  uint64_t iter_out : 14;
  uint64_t iter_in : 14;
  uint64_t dst_factor_out : VTA_LOG_ACC_BUFF_DEPTH;
  uint64_t dst_factor_in : VTA_LOG_ACC_BUFF_DEPTH;
  uint64_t src_factor_out : VTA_LOG_ACC_BUFF_DEPTH;
  uint64_t src_factor_in : VTA_LOG_ACC_BUFF_DEPTH;
  uint64_t alu_opcode : 3;
  uint64_t use_imm : 1;
  int64_t imm : 16;
} VTAAluInsn;

union VTAInsn {
  VTAGenericInsn generic;
  VTAMemInsn mem;
  VTAGemInsn gemm;
  VTAAluInsn alu;
};

#if VTA_LOG_INP_WIDTH != 3 || VTA_LOG_WGT_WIDTH != 3 || VTA_LOG_OUT_WIDTH != 3 || \
    VTA_LOG_ACC_WIDTH != 5 || VTA_LOG_BLOCK_IN != VTA_LOG_BLOCK || VTA_LOG_BLOCK_OUT != VTA_LOG_BLOCK
#error "vtakit has only 8-bit data, 32-bit accumulators and square blocks of VTA_LOG_BLOCK"
#endif

/* Tells libvta, where it is linked, what this file was compiled for, so that it can refuse a device
 * of another configuration. */
#ifdef __cplusplus
extern "C"
#endif
__attribute__((weak)) void VTADeclareConfig(int, int, int, int, int, int);
__attribute__((constructor)) static void vta_declare_config(void) {
  if (VTADeclareConfig) {
    VTADeclareConfig(
        VTA_LOG_BATCH,
        VTA_LOG_BLOCK,
        VTA_LOG_UOP_BUFF_SIZE,
        VTA_LOG_INP_BUFF_SIZE,
        VTA_LOG_WGT_BUFF_SIZE,
        VTA_LOG_ACC_BUFF_SIZE);
  }
}

#endif
