/* Does the one thing that its argument names, and exits with 0 unless libvta stops it. */

#include <pynq_driver.h>
#include <string.h>
#include <sys/wait.h>
#include <vta/driver.h>
#include <vta/hw_spec.h>

enum { kTooSlow = 3 };

static union VTAInsn* code;

static int run(void) { return VTADeviceRun(VTADeviceAlloc(), VTAMemGetPhyAddr(code), 1, 0); }

static void start_by_hand(void) {
  void* fetch = VTAMapRegister(VTA_FETCH_ADDR);
  VTAWriteMappedReg(fetch, VTA_FETCH_INSN_COUNT_OFFSET, 1);
  VTAWriteMappedReg(fetch, VTA_FETCH_INSN_ADDR_OFFSET, VTAMemGetPhyAddr(code));
  VTAWriteMappedReg(fetch, 0, VTA_START);
  VTAWriteMappedReg(VTAMapRegister(VTA_LOAD_ADDR), 0, VTA_AUTORESTART);
  VTAWriteMappedReg(VTAMapRegister(VTA_COMPUTE_ADDR), 0, VTA_AUTORESTART);
  VTAWriteMappedReg(VTAMapRegister(VTA_STORE_ADDR), 0, VTA_AUTORESTART);
}

/* The best of many, which a busy machine does not spoil. */
static double seconds_of_a_run(void) {
  double best = 1;
  for (int i = 0; i < 200; ++i) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    run();
    clock_gettime(CLOCK_MONOTONIC, &end);
    const double taken =
        (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
    if (taken < best) best = taken;
  }
  return best;
}

static int run_among_many_buffers(void) {
  const double alone = seconds_of_a_run();
  for (int i = 0; i < 10000; ++i) VTAMemAlloc(1, i % 2);
  return seconds_of_a_run() < 10 * alone ? 0 : kTooSlow;
}

static int fork_after_a_run(void) {
  run();
  if (fork() == 0) return 0;
  wait(NULL);
  return run();
}

int main(int argc, char** argv) {
  const char* corner = argc > 1 ? argv[1] : "";
  static char outside[2 * VTA_PAGE_BYTES];
  char* buffer = VTAMemAlloc(VTA_PAGE_BYTES, VTA_CACHED);
  code = VTAMemAlloc(sizeof *code, VTA_NOT_CACHED);
  code->generic.opcode = VTA_OPCODE_FINISH;

  if (strcmp(corner, "crowd") == 0) return run_among_many_buffers();
  if (strcmp(corner, "fork") == 0) return fork_after_a_run();
  if (strcmp(corner, "VTAMemGetPhyAddr") == 0) VTAMemGetPhyAddr(outside);
  if (strcmp(corner, "VTAMemFree") == 0) VTAMemFree(buffer + 1);
  if (strcmp(corner, "VTAFlushCache") == 0) VTAFlushCache(outside, 0, 1);
  if (strcmp(corner, "VTAInvalidateCache") == 0) VTAInvalidateCache(buffer, 0, -1);
  if (strcmp(corner, "VTAMemCopyFromHost") == 0)
    VTAMemCopyFromHost(buffer + 1, outside, VTA_PAGE_BYTES);
  if (strcmp(corner, "VTAMemCopyToHost") == 0)
    VTAMemCopyToHost(outside, buffer + 1, VTA_PAGE_BYTES);
  if (strcmp(corner, "edges") == 0) {
    VTAMemFree(NULL);
    VTAMemCopyFromHost(buffer, outside, VTA_PAGE_BYTES);
    VTAMemCopyToHost(outside, outside + VTA_PAGE_BYTES, VTA_PAGE_BYTES);
    return VTAMemGetPhyAddr(NULL) != 0 ||
           VTAMemGetPhyAddr(buffer + VTA_PAGE_BYTES) != VTAMemGetPhyAddr(buffer) + VTA_PAGE_BYTES;
  }
  if (strcmp(corner, "unpolled") == 0) {
    code->generic.opcode = 6;
    start_by_hand();
  }
  if (strcmp(corner, "lose-folder") == 0) {
    run();
    rmdir(argv[2]);
  }
  return 0;
}
