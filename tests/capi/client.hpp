#pragma once

#include <fmt/core.h>

#include "support/support.hpp"

namespace vtakit::test {

using Words = std::vector<std::string>;

/// Runs one of this folder's programs with more environment variables.
inline Words command_of(const std::string& program, Words environment, const Words& arguments) {
  environment.insert(environment.begin(), "/usr/bin/env");
  environment.push_back(fmt::format("{}/tests/capi_{}", VTAKIT_BUILD_DIR, program));
  environment.insert(environment.end(), arguments.begin(), arguments.end());
  return environment;
}

inline Outcome client(const Words& environment, const Words& arguments = {}) {
  return run_program(command_of("client_4", environment, arguments));
}

}  // namespace vtakit::test
