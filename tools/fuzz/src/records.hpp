#pragma once

#include "vtakit/fuzz/random.hpp"
#include "vtakit/isa/requantiser.hpp"

namespace vtakit::fuzz {

/// A record for this place in the parameter buffer, with noise in its unused bits. Uniform bits
/// would send nearly every result to an end of the clamp, and never make a tie.
requantiser::Record random_record(const Config& config, uint32_t index, Random& random);

}  // namespace vtakit::fuzz
