#include "vtakit/isa/fault.hpp"

#include <fmt/core.h>

namespace vtakit {

std::string to_string(const Diagnostic& diagnostic) {
  const std::string place = diagnostic.kind == FaultKind::Stale
                                ? ""
                                : fmt::format("instruction {}: ", diagnostic.instruction);
  return fmt::format("{}[{}]: {}{}", name(diagnostic.severity), name(diagnostic.kind), place,
                     diagnostic.message);
}

Fault::Fault(std::vector<Diagnostic> diagnostics)
    : Error(to_string(diagnostics.back())), diagnostics_(std::move(diagnostics)) {}

}  // namespace vtakit
