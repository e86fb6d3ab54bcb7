#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/record_syntax.hpp"

namespace vtakit {

/// One line of assembly for any 128 bits, legal or not. It assembles to the same fields. `dram`,
/// unless empty, is written in place of a transfer's dram_base.
std::string disassemble(const Codec& codec, const RawInstruction& raw, std::string_view dram = {});

/// "dst=0 src=4 wgt=1"
std::string disassemble(const MicroOp& uop);

/// "channel bias=7 multiplier=4096 shift=0 zero=0". It reads as many records as the kind takes.
/// With `only`, it shows the fields of just that one.
std::string disassemble(const syntax::RecordKind& kind,
                        std::span<const requantiser::Record> records,
                        std::optional<size_t> only = {});

}  // namespace vtakit
