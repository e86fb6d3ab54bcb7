/* What upstream's simulator offers through TVM alone: its counters, and its debug mode. */
#ifndef VTA_PROFILER_H_
#define VTA_PROFILER_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The names are upstream's. Bytes leave out padding, and micro-ops leave out resets. */
typedef struct {
  uint64_t inp_load_nbytes;
  uint64_t wgt_load_nbytes;
  uint64_t acc_load_nbytes;
  uint64_t uop_load_nbytes;
  uint64_t out_store_nbytes;
  uint64_t gemm_counter;
  uint64_t alu_counter;
  uint64_t cycle_count;
} VTACounters;

/* The sums over the runs that have finished, in any thread, since the last VTAClearCounters.
 * Upstream's bitstream has no counters, and gives zeros. */
VTACounters VTAReadCounters(void);
void VTAClearCounters(void);

/* While `skip` is not 0, runs are checked and counted, but they compute and store nothing, and load
 * only micro-ops. Returns 0, or else prints why not: only the model can skip. */
int VTASkipExecution(int skip);

#ifdef __cplusplus
}
#endif
#endif
