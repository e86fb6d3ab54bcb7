// Runs a command, such as QEMU, and plays the FPGA for it with the model.

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "protocol.hpp"
#include "vtakit/sim/accelerator.hpp"

namespace vtakit::cosim {
namespace {

struct Options {
  DeviceOptions device;
  uint32_t ram_address = 0;
  uint32_t ram_mebibytes = 64;
  std::vector<std::string> command;
};

// Returns a copy that cannot collide with the descriptors of the protocol.
int out_of_the_way(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, kReplies + 1);
  if (copy < 0) throw Error(fmt::format("cannot connect the command: {}", std::strerror(errno)));
  close(descriptor);
  return copy;
}

struct Pipe {
  Pipe() {
    std::array ends{-1, -1};
    if (pipe(ends.data()) != 0) throw Error("cannot make a pipe");
    out = out_of_the_way(ends[0]);
    in = out_of_the_way(ends[1]);
  }
  int out;
  int in;
};

class SharedRam final : public Dram {
 public:
  SharedRam(uint64_t address, size_t bytes) : file_(out_of_the_way(memfd_create("ram", 0))) {
    void* data = ftruncate(file_, off_t(bytes)) == 0
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0)
                     : MAP_FAILED;
    if (data == MAP_FAILED) throw Error(fmt::format("cannot share {} bytes of memory", bytes));
    whole_ = {address, address + bytes, static_cast<std::byte*>(data)};
  }

  int file() const { return file_; }
  Window window(uint64_t address) override {
    return whole_.begin <= address && address < whole_.end ? whole_ : Window{};
  }

 private:
  int file_;
  Window whole_;
};

/// The model. For one of upstream's targets it shows only upstream's registers, whose done flag
/// stays from the previous run until the new one has begun.
class Fpga {
 public:
  Fpga(const Options& options, Dram& dram)
      : is_upstream_(is_upstream(options.device.simulation.target)),
        model_(options.device.design, dram, options.device.simulation) {}

  uint32_t serve(const Request& request) {
    const bool is_ours = request.offset % reg::kBlockBytes > reg::kAccBase % reg::kBlockBytes;
    if (is_upstream_ && is_ours) {
      if (request.is_write != 0 || request.offset != reg::kIdentity) {
        throw Error(fmt::format("upstream's core has no register {:#x}", request.offset));
      }
      return 0;
    }
    if (request.is_write != 0) {
      if (request.offset == reg::kFetchControl) stale_done_ = model_.read_register(reg::kDone);
      model_.write_register(request.offset, request.value);
      return 0;
    }
    const uint32_t value = model_.read_register(request.offset);
    const uint32_t stale = is_upstream_ && request.offset == reg::kDone ? stale_done_ : 0;
    work();
    return value | stale;
  }

 private:
  // A little at a time, so that the host really has to poll.
  void work() {
    constexpr uint64_t kCyclesPerRead = 1 << 14;
    if (!model_.is_running()) return;
    stale_done_ = 0;
    model_.advance(kCyclesPerRead);
    if (!model_.is_running() && model_.machine().fault().first != FaultKind::None) {
      throw Fault(model_.machine().take_diagnostics());
    }
  }

  bool is_upstream_;
  sim::Accelerator model_;
  uint32_t stale_done_ = 0;
};

pid_t start(std::vector<std::string> command, int ram, int requests, int replies) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ram, kRam);
  posix_spawn_file_actions_adddup2(&actions, requests, kRequests);
  posix_spawn_file_actions_adddup2(&actions, replies, kReplies);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));
  close(requests);
  return child;
}

int run(const Options& options) {
  SharedRam ram(options.ram_address, size_t{options.ram_mebibytes} << 20);
  Fpga fpga(options, ram);
  const Pipe requests;
  const Pipe replies;
  const pid_t child = start(options.command, ram.file(), requests.in, replies.out);
  try {
    for (Request request; read(requests.out, &request, sizeof request) == sizeof request;) {
      const uint32_t reply = fpga.serve(request);
      if (write(replies.in, &reply, sizeof reply) != sizeof reply) throw Error("cannot reply");
    }
  } catch (const Error&) {
    kill(child, SIGKILL);
    throw;
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace
}  // namespace vtakit::cosim

int main(int argc, char** argv) {
  using namespace vtakit;
  cosim::Options options;
  return cli::main(
      argc, argv, "Run an emulator, and serve its VTA's registers and DMA with the model.",
      [&](cli::Arguments& arguments) {
        arguments.texts("command", "WORD", options.command,
                        "The emulator and its arguments, after --");
        arguments.require("command");
        arguments.number("--ram-address", options.ram_address, "Where the shared memory starts");
        arguments.number("--ram-size", options.ram_mebibytes, "Its size in MiB", 1, 2047);
        cli::device_flags(arguments, options.device, {OptionGroup::Design, OptionGroup::Checks});
        arguments.action([&] { return cosim::run(options); });
      });
}
