#pragma once

#include <sstream>
#include <string>

#include "vtakit/isa/codec.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit::test {

/// An instruction with only the bits that its fields hold.
inline RawInstruction without_junk(const FieldSlots& slots, const RawInstruction& raw) {
  const Format format = format_of(raw);
  RawInstruction clean;
  for (const FieldSpec& spec : kFields) {
    const Slot slot = slots.slot(format, spec.field);
    if (spec.in(format)) slot.set(clean, slot.get(raw));
  }
  return clean;
}

/// What differs between two cases, names and the unused bits of instructions aside; or nothing.
inline std::string difference(const Case& a, const Case& b) {
  if (a.config != b.config || a.runs.size() != b.runs.size()) return "configuration or runs";
  const FieldSlots slots(a.config);
  const auto same_place = [](const Blob& x, const Blob& y) {
    return x.address() == y.address() && x.size() == y.size();
  };
  const auto same_bytes = [&](const Blob& x, const Blob& y) {
    return same_place(x, y) && x.bytes() == y.bytes();
  };
  const auto clean = [&](const RawInstruction& raw) { return without_junk(slots, raw); };
  for (size_t i = 0; i < a.runs.size(); ++i) {
    const Case::Run& x = a.runs[i];
    const Case::Run& y = b.runs[i];
    const Blob code = Blob::zeros(x.instructions.address, x.instructions.count * uint64_t{16});
    const auto same_write = [&](const Blob& p, const Blob& q) {
      return same_bytes(p, q) || (same_place(p, code) && same_place(q, code));
    };
    const std::string run = " of run " + std::to_string(i);
    if (x.base != y.base || x.wait != y.wait) return "registers" + run;
    if (x.instructions.address != y.instructions.address) return "launch" + run;
    if (!std::ranges::equal(a.instructions(i), b.instructions(i), {}, clean, clean)) {
      return "instructions" + run;
    }
    if (!std::ranges::equal(x.write, y.write, same_write)) return "data" + run;
    if (!std::ranges::equal(x.expect, y.expect, same_bytes)) return "expected bytes" + run;
  }
  return {};
}

inline std::string text_of(const Case& program, bool with_values = true) {
  std::ostringstream text;
  write_assembly(text, program, with_values);
  return text.str();
}

}  // namespace vtakit::test
