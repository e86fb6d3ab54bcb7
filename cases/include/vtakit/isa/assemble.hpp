#pragma once

#include <vector>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/requantiser.hpp"
#include "vtakit/support/scanner.hpp"

// Single lines of assembly, as docs/assembly.md describes them. runtime/assembly.hpp reads files.

namespace vtakit {

/// Whether an instruction starts with this word, given in lower case.
bool is_mnemonic(std::string_view word);
/// Whether no constant may have this name. Those of the extension's instructions are free, since
/// older programs may use them.
bool is_reserved(std::string_view word);
/// Whether a row of records for the parameter buffer starts with this word.
bool is_record(std::string_view word);

/// The names that a dram_base may use: an address counts in the elements of the transfer's memory.
using DramNames = std::function<std::optional<int64_t>(const std::string&, Memory)>;

/// Each reads the rest of the line. Whatever fits the fields is accepted, legal or not.
RawInstruction assemble_instruction(const Codec& codec, Scanner& line, const Scanner::Names& names,
                                    const DramNames& dram_names);
uint32_t assemble_micro_op(const Codec& codec, Scanner& line, const Scanner::Names& names);
/// The line must start with a word that is_record().
std::vector<requantiser::Record> assemble_records(const Config& config, Scanner& line,
                                                  const Scanner::Names& names);

/// One line with no names in it: the inverse of disassemble().
RawInstruction assemble_instruction(const Codec& codec, std::string_view text);

}  // namespace vtakit
