#pragma once

#include <memory>
#include <string>

#include "vtakit/driver/linux_board.hpp"
#include "zynq.hpp"

namespace vtakit::board {

enum class Toward : uint8_t { Device, Host };

/// One of the kernel's sources of physically contiguous memory. Its mappings are cached.
class ContiguousMemory {
 public:
  struct Block {
    std::byte* data = nullptr;
    uint64_t address = 0;
  };

  ContiguousMemory() = default;
  ContiguousMemory(const ContiguousMemory&) = delete;
  ContiguousMemory& operator=(const ContiguousMemory&) = delete;
  virtual ~ContiguousMemory() = default;

  virtual std::string description() const = 0;
  /// `bytes` is a whole number of pages. Throws Error if there is no memory.
  virtual Block allocate(size_t bytes) = 0;
  virtual void release(const DmaRegion& region) noexcept = 0;
  virtual void sync(const DmaRegion& region, size_t offset, size_t bytes, Toward toward) = 0;
};

/// Throws Error, with the reason for each allocator that was tried.
std::unique_ptr<ContiguousMemory> open_memory(const Zynq& zynq, Allocator allocator);

}  // namespace vtakit::board
