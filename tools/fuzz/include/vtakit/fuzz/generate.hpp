#pragma once

#include <cstdint>
#include <span>

#include "vtakit/fuzz/random.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit::fuzz {

struct GeneratorOptions {
  Config config;
  Core aim = Core::Base;  ///< Fast favours loops that pair, and conflicts between their banks.
  bool stores_micro_ops = true;  ///< Such programs cannot be checked without values.
};

/// A program that is free of faults, and dense in hazards. The case expects no bytes.
Case generate(uint64_t seed, const GeneratorOptions& options = {});

/// A valid configuration, small enough to simulate quickly.
Config random_config(Random& random);

/// Gives a run other instructions, at the same address.
void replace_instructions(Case::Run& run, std::span<const RawInstruction> instructions);

/// Flips or moves a few token bits.
Case damage_tokens(Case program, Random& random);
/// Flips bits anywhere, and replaces instructions by noise.
Case damage_bits(Case program, Random& random);

}  // namespace vtakit::fuzz
