// Plays TVM's part: `capi_tvm_host CASE STEP...` replays a case through libvta, and calls what
// vta.testing.simulator calls. The steps are run, stats, clear_stats, debug_mode=0 and
// debug_mode=1.

#include <fmt/core.h>
#include <tvm/runtime/registry.h>
#include <vta/driver.h>

#include <map>

#include "vtakit/runtime/replay.hpp"

namespace {

using namespace vtakit;

class Host {
 public:
  explicit Host(const Case& recorded)
      : case_(relocate(recorded, [this](size_t bytes) { return allocate(bytes); })) {}

  /// Whether every result was the expected one.
  bool run() const {
    bool is_right = true;
    for (const Case::Run& run : case_.runs) {
      for (const Blob& blob : run.write) {
        VTAMemCopyFromHost(pointer_to(blob), blob.bytes().data(), size_t(blob.size()));
      }
      const Launch& code = run.instructions;
      if (VTADeviceRun(VTADeviceAlloc(), code.address, code.count, 0) != 0) throw Error("a fault");
      for (const Blob& blob : run.expect) {
        std::vector<std::byte> actual(size_t(blob.size()));
        VTAMemCopyToHost(actual.data(), pointer_to(blob), actual.size());
        is_right = is_right && actual == blob.bytes();
      }
    }
    return is_right;
  }

 private:
  uint32_t allocate(size_t bytes) {
    void* buffer = VTAMemAlloc(bytes, VTA_CACHED);
    const uint32_t address = VTAMemGetPhyAddr(buffer);
    buffers_[address] = static_cast<std::byte*>(buffer);
    return address;
  }
  std::byte* pointer_to(const Blob& blob) const {
    const auto& [address, buffer] = *std::prev(buffers_.upper_bound(blob.address()));
    return buffer + (blob.address() - address);
  }

  std::map<uint32_t, std::byte*> buffers_;
  Case case_;
};

void take(const std::string& step, const Host& host) {
  using stand_in::global_function;
  if (step == "run") {
    fmt::print("{}\n", host.run() ? "right" : "wrong");
  } else if (step == "stats") {
    fmt::print("{}\n", global_function<std::string()>("vta.simulator.profiler_status")());
  } else if (step == "clear_stats") {
    global_function<void()>("vta.simulator.profiler_clear")();
  } else {
    global_function<void(int64_t)>("vta.simulator.profiler_debug_mode")(step == "debug_mode=1" ? 1
                                                                                               : 0);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Host host(read_case(argv[1]));
  for (int i = 2; i < argc; ++i) take(argv[i], host);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
