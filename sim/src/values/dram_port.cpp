#include "values/dram_port.hpp"

#include <utility>

namespace vtakit::sim {

std::optional<uint64_t> DramPort::open(Memory memory, const DramRows& rows, HostRows& host) {
  auto& [last, before] = windows_[size_t(memory)];
  before = std::exchange(last, dram_.window(rows.address));
  host = {in_place(memory, rows.address, rows.end() - rows.address), size_t(rows.stride)};
  if (host.data != nullptr) return std::nullopt;

  copy_.resize(size_t(rows.count * rows.row_bytes));
  host = {copy_.data(), size_t(rows.row_bytes)};
  for (uint32_t row = 0; row < rows.count; ++row) {
    const uint64_t address = rows.address + row * rows.stride;
    const std::span bytes(host.data + row * host.stride, host.stride);
    const bool in_space = address + rows.row_bytes <= uint64_t{1} << 32;
    if (!in_space || !(memory == Memory::Out ? dram_.is_allocated(address, bytes.size())
                                             : dram_.read(address, bytes))) {
      return address;
    }
  }
  return std::nullopt;
}

void DramPort::commit(const DramRows& rows, const HostRows& host) {
  if (host.data != copy_.data()) return;
  for (uint32_t row = 0; row < rows.count; ++row) {
    dram_.write(rows.address + row * rows.stride, {host.data + row * host.stride, host.stride});
  }
}

}  // namespace vtakit::sim
