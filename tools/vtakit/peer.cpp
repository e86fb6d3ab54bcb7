#include "peer.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <map>

#include "vtakit/runtime/replay.hpp"

namespace vtakit::cli {
namespace {

class Peer {
 public:
  explicit Peer(const std::string& library)
      : library_(dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw Error(dlerror());
    find(device_alloc_, "VTADeviceAlloc");
    find(device_run_, "VTADeviceRun");
    find(mem_alloc_, "VTAMemAlloc");
    find(address_of_, "VTAMemGetPhyAddr");
    find(copy_in_, "VTAMemCopyFromHost");
    find(copy_out_, "VTAMemCopyToHost");
    find(flush_, "VTAFlushCache");
    find(invalidate_, "VTAInvalidateCache");
  }

  double replay(const Case& recorded) {
    void* device = device_alloc_();
    const Case moved =
        relocate(recorded, [&](size_t bytes) { return allocate(bytes, recorded.config); });
    double seconds = 0;
    for (const Case::Run& run : moved.runs) {
      for (const Blob& blob : run.write) {
        copy_in_(pointer(blob), blob.bytes().data(), size_t(blob.size()));
        flush_(pointer(blob), blob.address(), int(blob.size()));
      }
      const auto start = std::chrono::steady_clock::now();
      const int status =
          device_run_(device, run.instructions.address, run.instructions.count, INT32_MAX);
      seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      if (status != 0) throw Error(fmt::format("VTADeviceRun returned {}", status));
      for (const Blob& blob : run.expect) {
        std::vector<std::byte> actual(size_t(blob.size()));
        invalidate_(pointer(blob), blob.address(), int(blob.size()));
        copy_out_(actual.data(), pointer(blob), actual.size());
        if (actual != blob.bytes()) throw Error("its results are wrong");
      }
    }
    return seconds;
  }

 private:
  template <class Function>
  void find(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (function == nullptr) throw Error(dlerror());
  }

  uint32_t allocate(size_t bytes, const Config& config) {
    const uint32_t alignment = config.largest_element_bytes();
    void* memory = mem_alloc_(bytes + alignment, 1);
    if (memory == nullptr) throw Error(fmt::format("VTAMemAlloc refused {} bytes", bytes));
    const uint32_t address = address_of_(memory);
    allocations_[address] = static_cast<std::byte*>(memory);
    return (address + alignment - 1) / alignment * alignment;
  }

  std::byte* pointer(const Blob& blob) const {
    const auto& [address, memory] = *std::prev(allocations_.upper_bound(blob.address()));
    return memory + (blob.address() - address);
  }

  void* library_;
  void* (*device_alloc_)() = nullptr;
  int (*device_run_)(void*, uint32_t, uint32_t, uint32_t) = nullptr;
  void* (*mem_alloc_)(size_t, int) = nullptr;
  uint32_t (*address_of_)(void*) = nullptr;
  void (*copy_in_)(void*, const void*, size_t) = nullptr;
  void (*copy_out_)(void*, const void*, size_t) = nullptr;
  void (*flush_)(void*, uint32_t, int) = nullptr;
  void (*invalidate_)(void*, uint32_t, int) = nullptr;
  std::map<uint32_t, std::byte*> allocations_;
};

double in_fresh_process(const std::function<double()>& work, unsigned timeout_seconds) {
  struct Reply {
    double seconds = 0;
    std::array<char, 1024> error{};  // Small enough to cross a pipe in one piece.
  } reply;
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Standard output belongs to the report.
    alarm(timeout_seconds);
    try {
      reply.seconds = work();
    } catch (const std::exception& error) {
      std::strncpy(reply.error.data(), error.what(), reply.error.size() - 1);
    }
    _exit(write(ends[1], &reply, sizeof reply) == sizeof reply ? 0 : 1);
  }
  close(ends[1]);
  const bool replied = read(ends[0], &reply, sizeof reply) == sizeof reply;
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw Error(fmt::format("it did not finish in {} s", timeout_seconds));
  }
  if (!replied) throw Error("it crashed");
  if (reply.error[0] != 0) throw Error(reply.error.data());
  return reply.seconds;
}

}  // namespace

double time_on_peer(const std::string& library, const Case& recorded, unsigned timeout_seconds) {
  return in_fresh_process([&] { return Peer(library).replay(recorded); }, timeout_seconds);
}

void check_peer(const std::string& library) {
  in_fresh_process([&] { return Peer(library), 0.0; }, 60);
}

}  // namespace vtakit::cli
