#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/runtime/case.hpp"
#include "vtakit/support/scanner.hpp"

namespace vtakit::assembly {

/// The line of a directive or an instruction, read up to what still needs addresses.
using Line = Scanner;

/// Bytes for DRAM, which may not have an address yet.
struct Block {
  enum class Kind : uint8_t { Data, Code, Expected };

  Kind kind;
  Line origin;
  std::string name;
  std::optional<uint32_t> address;
  uint64_t size = 0;
  std::vector<std::byte> bytes;  ///< Empty for zeros, and for code.
};

struct RunSource {
  std::optional<Line> header;  ///< Its .run, or else its first instruction.
  std::deque<Block> blocks;
  std::vector<Line> instructions;
  std::vector<Line> bases;
  std::optional<uint32_t> address;
  std::optional<uint32_t> count;  ///< Launch what data has put at `address`.
  bool wait = true;
};

/// A file after the first pass: every size is known, and no label has a value.
struct Source {
  Config config;
  std::map<std::string, int64_t> constants;
  std::deque<RunSource> runs;

  std::optional<int64_t> constant(const std::string& name) const;
};

/// The text must outlive the result.
Source parse(std::string_view text, const Config& config);

}  // namespace vtakit::assembly
