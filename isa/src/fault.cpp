#include "vtakit/isa/fault.hpp"

#include <fmt/core.h>

namespace vtakit {

std::string to_string(const Diagnostic& diagnostic) {
  return fmt::format("{}[{}]: instruction {}: {}", name(diagnostic.severity), name(diagnostic.kind),
                     diagnostic.instruction, diagnostic.message);
}

Fault::Fault(std::vector<Diagnostic> diagnostics)
    : Error(to_string(diagnostics.back())), diagnostics_(std::move(diagnostics)) {}

}  // namespace vtakit
