#include "emulation.hpp"

#include <array>
#include <string>

#include "protocol.hpp"

extern "C" const volatile uint32_t emulation_flag;
extern "C" uint32_t semihost(uint32_t call, const void* arguments);

namespace emulation {
namespace {

using namespace vtakit;

// Arm's semihosting interface, by which QEMU lends the guest its files.
enum class Call : uint32_t { Open = 0x01, Write = 0x05, Read = 0x06, ExitExtended = 0x20 };

template <class... Arguments>
uint32_t host(Call call, Arguments... arguments) {
  const std::array block{uintptr_t(arguments)...};
  return semihost(uint32_t(call), block.data());
}

uint32_t open_pipe(int descriptor, bool writes) {
  constexpr uint32_t kReadBinary = 1, kWriteBinary = 5;
  const std::string path = "/dev/fd/" + std::to_string(descriptor);
  return host(Call::Open, path.c_str(), writes ? kWriteBinary : kReadBinary, path.size());
}

}  // namespace

bool is_on() { return emulation_flag == 0x554D'4551; }  // "QEMU"

bool access_register(uint32_t offset, uint32_t instruction, uint32_t* cpu_registers) {
  constexpr uint32_t kFormMask = 0x0D60'0000, kWordWithoutWriteback = 0x0500'0000;
  if ((instruction & kFormMask) != kWordWithoutWriteback) return false;
  const bool loads = (instruction >> 20 & 1) != 0;
  uint32_t& target = cpu_registers[instruction >> 12 & 15];

  static const uint32_t requests = open_pipe(cosim::kRequests, true);
  static const uint32_t replies = open_pipe(cosim::kReplies, false);
  const cosim::Request request{!loads, offset, target};
  uint32_t reply = 0;
  // Each call returns how many bytes it did not move.
  if (host(Call::Write, requests, &request, sizeof request) != 0 ||
      host(Call::Read, replies, &reply, sizeof reply) != 0) {
    return false;
  }
  if (loads) target = reply;
  return true;
}

void exit(int status) {
  constexpr uint32_t kApplicationExit = 0x20026;
  host(Call::ExitExtended, kApplicationExit, status);
}

}  // namespace emulation
