// The preloaded library's memory, and the kernel's side of u-dma-buf's sync_ attributes.

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "board.hpp"
#include "protocol.hpp"

namespace stand_in {
namespace {

int other_side_file() {
  static const int file = memfd_create("other side", 0);
  return file;
}

std::byte* map(int file) {
  if (ftruncate(file, kRamBytes) != 0) std::abort();
  void* pages = real_mmap(nullptr, kRamBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (pages == MAP_FAILED) std::abort();
  return static_cast<std::byte*>(pages);
}

Port chosen_port() {
  return Port(std::ranges::find(kPortNames, std::getenv(kPort)) - kPortNames.begin());
}

void serve_u_dma_buf(const std::filesystem::path& attribute) {
  const auto number = [&](const char* name) {
    size_t value = 0;
    std::ifstream(attribute.parent_path() / name) >> value;
    return value;
  };
  constexpr size_t kToDevice = 1, kFromDevice = 2;
  if (attribute.filename() == "sync_for_device" && number("sync_direction") == kToDevice) {
    ram().clean(number("sync_offset"), number("sync_size"));
  }
  if (attribute.filename() == "sync_for_cpu" && number("sync_direction") == kFromDevice) {
    ram().invalidate(number("sync_offset"), number("sync_size"));
  }
}

}  // namespace

CachedRam& ram() {
  // Never destroyed, like the hardware.
  static auto* ram = new CachedRam(chosen_port(), map(vtakit::cosim::kRam), map(other_side_file()));
  return *ram;
}

int host_side_file() { return ram().port() == Port::Hp ? other_side_file() : vtakit::cosim::kRam; }

}  // namespace stand_in

extern "C" ssize_t write(int file, const void* data, size_t bytes) {
  if (std::string_view(static_cast<const char*>(data), bytes) == "1") {
    stand_in::serve_u_dma_buf(std::filesystem::read_symlink("/dev/fd/" + std::to_string(file)));
  }
  return syscall(SYS_write, file, data, bytes);
}
