#pragma once

#include <string>

#include "vtakit/isa/codec.hpp"

namespace vtakit {

/// One line of text for any 128 bits, legal or not.
std::string disassemble(const Codec& codec, const RawInstruction& raw);

}  // namespace vtakit
