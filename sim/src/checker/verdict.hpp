#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "checker/listing.hpp"
#include "vtakit/isa/fault.hpp"

namespace vtakit::sim {

/// Keeps the fault at the lowest instruction, in whatever order faults are found, and the first few
/// warnings.
class Verdict {
 public:
  Verdict(const Listing& listing, std::vector<FaultKind> allowed)
      : listing_(listing), allowed_(std::move(allowed)) {
    for (const FaultKind kind : allowed_) {
      if (kind != FaultKind::Race && kind != FaultKind::Uninitialised) {
        throw Error("only race and uninitialised can be allowed, not " + std::string(name(kind)));
      }
    }
    allowed_.push_back(FaultKind::Unchecked);
  }

  /// Calls message() only if the fault is kept.
  template <class Message>
  [[gnu::cold, gnu::noinline]] void report(FaultKind kind, Stamp stamp, Message message) {
    const Key key{stamp, rank(kind)};
    if (std::ranges::find(allowed_, kind) == allowed_.end()) {
      if (key >= error_key_) return;
      error_ = {Severity::Error, kind, listing_.place(stamp).index, message()};
      error_key_ = key;
    } else if ((warnings_.size() < kMostWarnings || kind == FaultKind::Unchecked) &&
               !warnings_.contains(key)) {
      warnings_[key] = {Severity::Warning, kind, listing_.place(stamp).index, message()};
    }
  }

  const std::optional<Diagnostic>& error() const { return error_; }
  /// Of the error, or INT32_MAX.
  Stamp stamp() const { return error_key_.first; }

  std::vector<Diagnostic> take() {
    std::vector<Diagnostic> all;
    for (auto& [key, warning] : std::exchange(warnings_, {})) all.push_back(std::move(warning));
    if (error_) all.push_back(*error_);
    return all;
  }

  void clear() {
    warnings_.clear();
    error_.reset();
    error_key_ = kNone;
  }

 private:
  using Key = std::pair<Stamp, int>;
  static constexpr Key kNone{INT32_MAX, 0};
  static constexpr size_t kMostWarnings = 20;

  // Among the faults of one instruction, a cause goes before what follows from it.
  static int rank(FaultKind kind) {
    return kind == FaultKind::Deadlock || kind == FaultKind::NoFinish ? 100 + int(kind) : int(kind);
  }

  const Listing& listing_;
  std::vector<FaultKind> allowed_;
  std::map<Key, Diagnostic> warnings_;
  std::optional<Diagnostic> error_;
  Key error_key_ = kNone;
};

}  // namespace vtakit::sim
