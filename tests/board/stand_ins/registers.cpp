// Preloaded into a program under vtakit-cosim, this turns a part of an ordinary file into the
// model's registers: once mapped, its pages are protected, and each fault becomes a request.
// It also puts the cache between a mapping of the shared memory and that memory.

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "board.hpp"
#include "protocol.hpp"

namespace {

using vtakit::cosim::Request;

constexpr uint32_t kWindowBytes = 0x4000;
char* window = nullptr;

uint32_t forward(const Request& request) {
  uint32_t reply = 0;
  if (write(vtakit::cosim::kRequests, &request, sizeof request) != sizeof request ||
      read(vtakit::cosim::kReplies, &reply, sizeof reply) != sizeof reply) {
    std::abort();
  }
  stand_in::ram().notice_device();
  return reply;
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO;
  sigaction(signal, &action, nullptr);
}

#if defined(__arm__)
void emulate(uint32_t offset, mcontext_t& cpu) {
  constexpr uint32_t kThumb = 1 << 5;
  const auto* code = reinterpret_cast<const uint16_t*>(cpu.arm_pc);  // NOLINT
  const bool is_arm = (cpu.arm_cpsr & kThumb) == 0;
  const bool is_short = !is_arm && code[0] < 0xE800;
  const bool loads = is_short ? (code[0] >> 11 & 1) != 0 : (code[is_arm ? 1 : 0] >> 4 & 1) != 0;
  auto& target = (&cpu.arm_r0)[is_short ? code[0] & 7 : code[is_arm ? 0 : 1] >> 12];
  const uint32_t reply = forward({!loads, offset, uint32_t(target)});
  if (loads) target = reply;
  cpu.arm_pc += is_short ? 2 : 4;
}
#elif defined(__aarch64__)
void emulate(uint32_t offset, mcontext_t& cpu) {
  constexpr uint32_t kZeroRegister = 31;
  const uint32_t code = *reinterpret_cast<const uint32_t*>(cpu.pc);  // NOLINT
  const bool loads = (code >> 22 & 1) != 0;
  const uint32_t target = code & 31;
  const uint32_t reply =
      forward({!loads, offset, target == kZeroRegister ? 0 : uint32_t(cpu.regs[target])});
  if (loads && target != kZeroRegister) cpu.regs[target] = reply;
  cpu.pc += 4;
}
#else
// x86 is hard to decode, so the instruction runs on the unprotected page, in a single step.
void emulate(uint32_t offset, mcontext_t& cpu) {
  static constexpr int kTrapFlag = 1 << 8;
  static Request request;
  request = {(cpu.gregs[REG_ERR] & 2) != 0, offset};
  mprotect(window, kWindowBytes, PROT_READ | PROT_WRITE);
  if (request.is_write == 0) *reinterpret_cast<uint32_t*>(window + offset) = forward(request);
  cpu.gregs[REG_EFL] |= kTrapFlag;
  handle(SIGTRAP, [](int, siginfo_t*, void* context) {
    request.value = *reinterpret_cast<uint32_t*>(window + request.offset);
    if (request.is_write != 0) forward(request);
    mprotect(window, kWindowBytes, PROT_NONE);
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
  });
}
#endif

void on_fault(int /*signal*/, siginfo_t* info, void* context) {
  const auto offset = size_t(static_cast<char*>(info->si_addr) - window);
  if (offset >= kWindowBytes) std::abort();
  emulate(uint32_t(offset), static_cast<ucontext_t*>(context)->uc_mcontext);
}

bool is_same(int file, const std::string& path) {
  struct stat64 mapped {};
  struct stat64 named {};
  return fstat64(file, &mapped) == 0 && stat64(path.c_str(), &named) == 0 &&
         mapped.st_dev == named.st_dev && mapped.st_ino == named.st_ino;
}

}  // namespace

void* stand_in::real_mmap(void* hint, size_t bytes, int protection, int flags, int file,
                          int64_t offset) {
  static const auto real = reinterpret_cast<decltype(&mmap64)>(dlsym(RTLD_NEXT, "mmap64"));
  return real(hint, bytes, protection, flags, file, offset);
}

extern "C" void* mmap64(void* hint, size_t bytes, int protection, int flags, int file,
                        off64_t offset) noexcept {
  if (file < 0) return stand_in::real_mmap(hint, bytes, protection, flags, file, offset);
  if (is_same(file, "/dev/fd/" + std::to_string(vtakit::cosim::kRam))) {
    file = stand_in::host_side_file();
  }
  void* pages = stand_in::real_mmap(hint, bytes, protection, flags, file, offset);
  if (pages == MAP_FAILED || !is_same(file, std::getenv(stand_in::kRegisterFile))) return pages;
  const int64_t skipped = std::atoll(std::getenv(stand_in::kRegisterOffset)) - offset;
  if (skipped >= 0 && uint64_t(skipped) + kWindowBytes <= bytes) {
    window = static_cast<char*>(pages) + skipped;
    mprotect(window, kWindowBytes, PROT_NONE);
    handle(SIGSEGV, on_fault);
  }
  return pages;
}
