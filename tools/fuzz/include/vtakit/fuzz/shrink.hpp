#pragma once

#include <functional>

#include "vtakit/runtime/case.hpp"

namespace vtakit::fuzz {

/// Takes runs, instructions, tokens and iterations from a generated program for as long as
/// `still_fails` holds.
Case shrink(Case program, const std::function<bool(Case&)>& still_fails);

}  // namespace vtakit::fuzz
