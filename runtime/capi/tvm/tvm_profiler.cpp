// Gives TVM the functions behind vta.testing.simulator. Compile it together with TVM's
// vta/runtime/*.cc, as docs/upstream-api.md shows.

#include <tvm/runtime/registry.h>
#include <vta/profiler.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace {

constexpr int64_t kDebugSkipExec = 1;  // The only flag that TVM has.

std::string status_as_json() {
  const VTACounters counters = VTAReadCounters();
  std::string members;
  const auto add = [&](const std::string& key, uint64_t value) {
    members += (members.empty() ? "\"" : ", \"") + key + "\": " + std::to_string(value);
  };
  add("inp_load_nbytes", counters.inp_load_nbytes);
  add("wgt_load_nbytes", counters.wgt_load_nbytes);
  add("acc_load_nbytes", counters.acc_load_nbytes);
  add("uop_load_nbytes", counters.uop_load_nbytes);
  add("out_store_nbytes", counters.out_store_nbytes);
  add("gemm_counter", counters.gemm_counter);
  add("alu_counter", counters.alu_counter);
  add("cycle_count", counters.cycle_count);
  return "{" + members + "}";
}

void set_debug_mode(int64_t flags) {
  if (VTASkipExecution((flags & kDebugSkipExec) != 0) != 0) {
    throw std::runtime_error("vtakit cannot skip execution here; its message above says why");
  }
}

}  // namespace

TVM_REGISTER_GLOBAL("vta.simulator.profiler_clear").set_body_typed(VTAClearCounters);
TVM_REGISTER_GLOBAL("vta.simulator.profiler_status").set_body_typed(status_as_json);
TVM_REGISTER_GLOBAL("vta.simulator.profiler_debug_mode").set_body_typed(set_debug_mode);
