#pragma once

#include <map>
#include <span>
#include <vector>

#include "vtakit/cases/spans.hpp"
#include "vtakit/driver/dram.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit::capi {

/// Turns launches into a case. It keeps only the pages that instructions use, and each again only
/// once the host has changed it, since TVM allocates 64 MiB and uses little of that.
class Recording {
 public:
  Recording(const Config& config, Dram& dram) : dram_(dram) { case_.config = config; }

  void before_launch(const Bases& bases, const Launch& launch);
  void after_finish();
  /// A replay ends at a fault, and so does the recording.
  void after_fault();

  const Case& result() const { return case_; }

 private:
  using Page = std::vector<std::byte>;

  std::vector<Blob> read_pages(const Spans& pages, bool only_changed);

  Dram& dram_;
  Case case_;
  std::map<uint64_t, Page> known_;  // What a replay has in memory by now.
  Spans used_;                      // Since the last FINISH.
  Spans stored_;
  bool has_ended_ = false;
};

}  // namespace vtakit::capi
