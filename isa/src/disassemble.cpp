#include "vtakit/isa/disassemble.hpp"

#include <fmt/core.h>

namespace vtakit {

std::string disassemble(const Codec& codec, const RawInstruction& raw) {
  const auto opcode = size_t(opcode_of(raw));
  std::string text = opcode < kOpcodeNames.size() ? std::string(kOpcodeNames[opcode])
                                                  : fmt::format("opcode {}", opcode);
  const Format format = format_of(opcode_of(raw));
  for (const FieldSpec& spec : kFields) {
    if (!spec.in(format) || spec.field == Field::Opcode) continue;
    const uint32_t value = codec.layout().slot(format, spec.field).get(raw);
    if (value != 0) text += fmt::format(" {}={}", spec.name, value);
  }
  return text;
}

}  // namespace vtakit
