#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "vtakit/cases/config_file.hpp"
#include "vtakit/driver/device.hpp"

namespace vtakit {

/// Bytes with their place in DRAM. Those of a regular file stay there until they are needed.
class Blob {
 public:
  /// Each throws Error if the bytes would pass the end of the 32-bit address space.
  Blob(uint32_t address, std::vector<std::byte> bytes, std::string name = {});
  static Blob from_file(uint32_t address, const std::filesystem::path& file);
  static Blob zeros(uint32_t address, uint64_t size, std::string name = {});
  template <std::ranges::contiguous_range Range>
  static Blob of(uint32_t address, const Range& values, std::string name = {}) {
    const auto bytes = std::as_bytes(std::span(values));
    return {address, {bytes.begin(), bytes.end()}, std::move(name)};
  }

  uint32_t address() const { return address_; }
  uint64_t size() const { return size_; }
  uint64_t end() const { return address_ + size_; }
  /// For messages, and as a hint to write_case.
  const std::string& name() const { return name_; }

  /// The same bytes at another address.
  Blob moved_to(uint32_t address) const;
  std::vector<std::byte> bytes() const;
  /// Calls visit(offset, bytes) for consecutive pieces, so that a large file is never whole in
  /// memory.
  void for_each_piece(const std::function<void(uint64_t, std::span<const std::byte>)>& visit) const;

 private:
  Blob() = default;
  void check_fit() const;

  uint32_t address_ = 0;
  uint64_t size_ = 0;
  std::string name_;
  std::filesystem::path file_;
  std::shared_ptr<const std::vector<std::byte>> bytes_;
};

/// A host's use of one fresh device. docs/cases.md describes the format on disk.
struct Case {
  static constexpr int kFormat = 1;

  /// Copy to DRAM, set the base registers, launch, wait, compare.
  struct Run {
    std::vector<Blob> write;
    Bases base;
    Launch instructions;
    std::vector<Blob> expect;
    bool wait = true;  ///< False for a part of a program that goes on in the next run.
  };

  Config config;
  std::vector<Run> runs;

  /// The instructions of a run, as the host wrote them. Throws Error if it wrote only some.
  std::vector<RawInstruction> instructions(size_t run) const;
  /// Copies what the host has written at `address`, up to and including `run`. Bytes that it has
  /// not written stay as they are.
  void read_written(size_t run, uint32_t address, std::span<std::byte> bytes) const;
  /// Throws Error if a run launches or expects bytes that were never written.
  void validate() const;
};

/// The DRAM that a program from a file may take, so that no slip in it exhausts the host.
inline constexpr uint64_t kMostCaseBytes = uint64_t{1} << 30;
/// Throws Error past that, or past 16 times as much written, launched and expected in all runs.
void require_within_limits(const Case& program);

/// The same case in today's encoding, for one in that of hardware version 0.0.1. Throws Error.
Case upgrade_case(const Case& old);
std::vector<RawInstruction> upgraded_instructions(const Case& old, size_t run);

/// Reads a folder, or its case.json. Throws Error, naming the file and the place.
Case read_case(const std::filesystem::path& path);
/// Writes a new folder, whole or not at all. Refuses to replace one that holds anything.
void write_case(const Case& recorded, const std::filesystem::path& folder);

}  // namespace vtakit
