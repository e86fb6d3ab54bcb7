#pragma once

#include "heap.hpp"
#include "vtakit/cases/spans.hpp"

namespace vtakit::capi {

/// Makes managed buffers look coherent to a program that never flushes.
///
/// It maintains only what the instructions touch, so its cost follows the launch and not the heap.
class CacheUpkeep {
 public:
  CacheUpkeep(const Config& config, Heap& heap) : config_(config), heap_(heap) {}

  void before_launch(const Bases& bases, const Launch& launch);
  /// Shows the host what the device has stored so far.
  void publish_stores() const;
  /// The same, after a FINISH or a fault, when no instruction is left to touch anything.
  void after_run();

 private:
  Config config_;
  Heap& heap_;
  // Since the last FINISH, since an instruction may wait for a token from a later launch.
  Spans used_pages_;
  Spans stored_bytes_;
};

}  // namespace vtakit::capi
