// Cases whose instructions and micro-ops have the encoding of hardware version 0.0.1.

#include <fmt/core.h>

#include <cstring>

#include "vtakit/cases/spans.hpp"
#include "vtakit/isa/transfer_rows.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit {
namespace {

// Makes `blob` the run's last write, in place of one that it would hide exactly.
void write_over(Case::Run& run, uint32_t address, std::span<const std::byte> bytes,
                std::string name) {
  const auto hidden = std::ranges::find_if(run.write, [&](const Blob& blob) {
    return blob.address() == address && blob.size() == bytes.size();
  });
  if (hidden != run.write.end()) {
    name = hidden->name();
    run.write.erase(hidden);
  }
  run.write.push_back(Blob::of(address, bytes, std::move(name)));
}

Spans micro_op_bytes(std::span<const RawInstruction> instructions, const Config& config,
                     const Bases& bases) {
  Spans bytes;
  for (const RawInstruction& raw : instructions) {
    const auto rows = rows_within_buffer(raw, config, bases);
    if (rows && transfer_of(raw).memory == Memory::Uop) bytes.add(*rows);
  }
  return bytes;
}

}  // namespace

std::vector<RawInstruction> upgraded_instructions(const Case& old, size_t run) {
  std::vector<RawInstruction> instructions = old.instructions(run);
  for (size_t i = 0; i < instructions.size(); ++i) {
    try {
      instructions[i] = upgrade_instruction(old.config, instructions[i]);
    } catch (const Error& error) {
      throw Error(fmt::format("run {}, instruction {}: {}", run, i, error.what()));
    }
  }
  return instructions;
}

Case upgrade_case(const Case& old) {
  const Config& config = old.config;
  const bool micro_ops_differ = config.depth(Memory::Acc) > config.depth(Memory::Inp);
  Case upgraded = old;
  Spans written;
  for (size_t i = 0; i < old.runs.size(); ++i) {
    Case::Run& run = upgraded.runs[i];
    for (const Blob& blob : run.write) written.add(blob.address(), blob.end());
    const std::vector<RawInstruction> instructions = upgraded_instructions(old, i);
    write_over(run, run.instructions.address, std::as_bytes(std::span(instructions)), "insn.bin");
    if (!micro_ops_differ) continue;

    const Spans loaded = micro_op_bytes(instructions, config, run.base);
    for (const auto& [end, begin] : loaded.by_end()) {
      if (written.reach(begin) < end) {
        throw Error(fmt::format(
            "run {} loads micro-ops from {:#x}..{:#x}, but no file holds them all; those of HW_VER "
            "0.0.1 have to be re-encoded",
            i, begin, end - 1));
      }
      std::vector<uint32_t> words(size_t(end - begin) / sizeof(uint32_t));
      old.read_written(i, uint32_t(begin), std::as_writable_bytes(std::span(words)));
      for (uint32_t& word : words) word = upgrade_micro_op(config, word);
      write_over(run, uint32_t(begin), std::as_bytes(std::span(words)), "uop.bin");
    }
  }
  return upgraded;
}

}  // namespace vtakit
