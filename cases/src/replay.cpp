#include "vtakit/runtime/replay.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstring>

#include "vtakit/cases/spans.hpp"

namespace vtakit {

std::string to_string(const Mismatch& mismatch) {
  return fmt::format(
      "run {}: {} {} from {}; the first, at offset {} (DRAM {:#x}), is {} and should be {}",
      mismatch.run, mismatch.count, mismatch.count == 1 ? "byte differs" : "bytes differ",
      mismatch.name.empty() ? "those expected" : mismatch.name, mismatch.offset, mismatch.address,
      mismatch.actual, mismatch.expected);
}

// Calls visit(buffer, offset in it, offset in the range, count).
template <class Visit>
void CaseMemory::for_each_buffer(uint64_t address, size_t size, Visit visit) const {
  for (size_t done = 0; done < size;) {
    const uint64_t at = address + done;
    const auto found = buffers_.upper_bound(at);
    if (found == buffers_.end() || found->second.address() > at) {
      throw Error(fmt::format("DRAM {:#x} is not allocated", at));
    }
    const auto count = size_t(std::min<uint64_t>(size - done, found->first - at));
    visit(found->second, size_t(at - found->second.address()), done, count);
    done += count;
  }
}

void CaseMemory::adopt(Buffer buffer) {
  const uint64_t end = uint64_t{buffer.address()} + buffer.size();
  buffers_.emplace(end, std::move(buffer));
}

void CaseMemory::allocate(uint64_t begin, uint64_t end) {
  while (begin < end) {
    const auto next = buffers_.upper_bound(begin);
    if (next != buffers_.end() && next->second.address() <= begin) {
      begin = next->first;
      continue;
    }
    const uint64_t gap_end =
        next == buffers_.end() ? end : std::min<uint64_t>(end, next->second.address());
    auto buffer = device_.allocate_at(uint32_t(begin), size_t(gap_end - begin));
    if (!buffer) throw Error(fmt::format("the device's DRAM at {:#x} is already in use", begin));
    adopt(*std::move(buffer));
  }
}

void CaseMemory::write(const Case::Run& run) {
  Spans pages;
  for (const Blob& blob : run.write) pages.add_pages(blob.address(), blob.end());
  for (const auto& [end, begin] : pages.by_end()) allocate(begin, end);
  for (const Blob& blob : run.write) {
    blob.for_each_piece([&](uint64_t offset, std::span<const std::byte> piece) {
      for_each_buffer(blob.address() + offset, piece.size(),
                      [&](const Buffer& buffer, size_t at, size_t done, size_t count) {
                        buffer.write(piece.subspan(done, count), at);
                      });
    });
  }
}

std::vector<std::byte> CaseMemory::read(uint32_t address, size_t size) const {
  std::vector<std::byte> bytes(size);
  for_each_buffer(address, size, [&](const Buffer& buffer, size_t at, size_t done, size_t count) {
    buffer.invalidate(at, count);
    std::memcpy(&bytes[done], &buffer.view()[at], count);
  });
  return bytes;
}

std::optional<Mismatch> CaseMemory::compare(const Blob& expected) const {
  Mismatch mismatch{.name = expected.name()};
  expected.for_each_piece([&](uint64_t offset, std::span<const std::byte> piece) {
    const auto address = uint32_t(expected.address() + offset);
    const std::vector<std::byte> actual = read(address, piece.size());
    if (std::memcmp(actual.data(), piece.data(), piece.size()) == 0) return;
    for (size_t i = 0; i < piece.size(); ++i) {
      if (actual[i] == piece[i] || mismatch.count++ != 0) continue;
      mismatch.offset = offset + i;
      mismatch.address = address + uint32_t(i);
      mismatch.expected = std::to_integer<int8_t>(piece[i]);  // NOLINT: a signed value, not text.
      mismatch.actual = std::to_integer<int8_t>(actual[i]);   // NOLINT
    }
  });
  return mismatch.count == 0 ? std::nullopt : std::optional(mismatch);
}

namespace {

void note(const std::vector<Diagnostic>& more, ReplayResult& result) {
  result.diagnostics.insert(result.diagnostics.end(), more.begin(), more.end());
}

template <class Work>
void noting_faults(size_t index, ReplayResult& result, Work work) {
  try {
    work();
  } catch (const Fault& fault) {
    note(fault.diagnostics(), result);
    result.faulted_run = index;
  }
}

}  // namespace

void await_run(const Case& recorded, size_t index, Device& device, ReplayResult& result) {
  noting_faults(index, result, [&] {
    // Nothing can carry the last run on, and its faults must not go unheard.
    if (!recorded.runs[index].wait && index + 1 < recorded.runs.size()) return device.drain();
    const RunResult finished = device.wait();
    result.counters += finished.counters;
    note(finished.warnings, result);
  });
}

void compare_run(const Case::Run& run, size_t index, const CaseMemory& memory,
                 ReplayResult& result) {
  for (const Blob& expected : run.expect) {
    if (!result.ok()) return;
    result.mismatch = memory.compare(expected);
    if (result.mismatch) result.mismatch->run = index;
  }
}

ReplayResult replay(const Case& recorded, Device& device, const ReplayOptions& options) {
  if (recorded.config != device.config()) {
    throw Error(fmt::format("the case is for the configuration {}, but the device has {}",
                            to_json(recorded.config), to_json(device.config())));
  }
  CaseMemory memory(device);
  std::optional<Case> moved;
  if (!device.allocate_at(0, 1)) {
    moved = relocate(recorded, [&](size_t bytes) {
      Buffer buffer = device.allocate(bytes);
      const uint32_t address = buffer.address();
      memory.adopt(std::move(buffer));
      return address;
    });
  }

  ReplayResult result;
  const std::vector<Case::Run>& runs = moved ? moved->runs : recorded.runs;
  for (size_t index = 0; index < runs.size() && result.ok(); ++index) {
    const Case::Run& run = runs[index];
    memory.write(run);
    device.set_bases(run.base);
    const auto start = std::chrono::steady_clock::now();
    noting_faults(index, result, [&] {  // A board's guard refuses a program at its launch.
      device.launch(run.instructions);
      if (options.after_launch) options.after_launch(index);
      await_run(recorded, index, device, result);
    });
    result.host_seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (options.compare) compare_run(run, index, memory, result);
    if (options.after_run && !result.faulted_run) options.after_run(index, run, memory);
  }
  return result;
}

}  // namespace vtakit
