#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/isa/error.hpp"

namespace vtakit {

/// What can be wrong with a program. The values are those of the status register's fault cause.
enum class FaultKind : uint8_t {
  None,
  IllegalInstruction,
  SramRange,
  DramRange,
  Deadlock,
  NoFinish,
  Race,
  Uninitialised,
  Portability,
  Timeout,
  Unchecked,  ///< A warning: without values, the rest of the program cannot be checked.
  Unflushed,  ///< The device meets bytes that the host changed and did not flush.
  Stale,      ///< The host reads bytes that are out of date. No instruction is to blame.
};
inline constexpr std::array<std::string_view, 13> kFaultNames{
    "none", "illegal-instruction", "sram-range",  "dram-range", "deadlock",  "no-finish",
    "race", "uninitialised",       "portability", "timeout",    "unchecked", "unflushed",
    "stale"};
constexpr std::string_view name(FaultKind kind) { return kFaultNames.at(size_t(kind)); }

enum class Severity : uint8_t { Warning, Error };
constexpr std::string_view name(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

struct Diagnostic {
  Severity severity = Severity::Error;
  FaultKind kind = FaultKind::None;
  uint32_t instruction = 0;  ///< Counted from 0 in its launch.
  std::string message;       ///< A headline; further lines quote instructions and give the mend.
};

/// "error[race]: instruction 4: ..."
std::string to_string(const Diagnostic& diagnostic);

/// The program under test is wrong.
class Fault : public Error {
 public:
  /// The last diagnostic is the error; any before it are warnings.
  explicit Fault(std::vector<Diagnostic> diagnostics);

  const Diagnostic& error() const { return diagnostics_.back(); }
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace vtakit
