#include <fmt/core.h>

#include "vtakit/cases/spans.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/transfer_rows.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit {
namespace {

// Memory that has to stay in one piece: the written pages, and the gaps that a transfer strides
// over.
Spans pieces_of(const Case& recorded) {
  const Config& config = recorded.config;
  const uint64_t alignment = std::max(kPageBytes, config.largest_element_bytes());
  Spans allocated;
  Spans pieces;
  for (size_t i = 0; i < recorded.runs.size(); ++i) {
    for (const Blob& blob : recorded.runs[i].write) {
      allocated.add_pages(blob.address(), blob.end());
      if (blob.size() != 0) pieces.add_pages(blob.address() / alignment * alignment, blob.end());
    }
    const std::vector<RawInstruction> instructions = recorded.instructions(i);
    for (uint32_t index = 0; index < instructions.size(); ++index) {
      const auto rows = rows_of(instructions[index], config, recorded.runs[i].base);
      if (!rows) continue;
      if (const std::optional<uint64_t> gap = allocated.first_gap(*rows)) {
        throw Fault({{Severity::Error, FaultKind::DramRange, index,
                      fmt::format("it uses DRAM {:#x}, outside the allocated pages", *gap)}});
      }
      pieces.add_pages(rows->address, rows->end());
    }
  }
  return pieces;
}

}  // namespace

Case relocate(const Case& recorded, const std::function<uint32_t(size_t)>& allocate) {
  const Spans pieces = pieces_of(recorded);
  std::map<uint64_t, uint32_t> shifts;  // By the end of each piece.
  for (const auto& [end, begin] : pieces.by_end())
    shifts[end] = allocate(size_t(end - begin)) - uint32_t(begin);
  const auto moved = [&](uint64_t address) {
    return uint32_t(address) + shifts.upper_bound(address)->second;
  };
  const auto move_all = [&](const std::vector<Blob>& blobs) {
    std::vector<Blob> all;
    for (const Blob& blob : blobs) {
      if (blob.size() != 0) all.push_back(blob.moved_to(moved(blob.address())));
    }
    return all;
  };

  Case result{recorded.config, {}};
  for (size_t i = 0; i < recorded.runs.size(); ++i) {
    const Case::Run& run = recorded.runs[i];
    Case::Run& copy = result.runs.emplace_back(
        Case::Run{move_all(run.write), {}, {}, move_all(run.expect), run.wait});
    std::vector<RawInstruction> instructions = recorded.instructions(i);
    if (instructions.empty()) continue;
    for (RawInstruction& raw : instructions) {
      const auto rows = rows_of(raw, recorded.config, run.base);
      if (!rows) continue;
      const uint32_t element_bytes = recorded.config.element_bytes(transfer_of(raw).memory);
      kFixedSlot<Field::DramBase>.set(raw, moved(rows->address) / element_bytes);
    }
    copy.instructions = {moved(run.instructions.address), run.instructions.count};
    copy.write.push_back(Blob::of(copy.instructions.address, instructions, "insn.bin"));
  }
  return result;
}

}  // namespace vtakit
