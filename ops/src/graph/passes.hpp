#pragma once

#include <map>

#include "graph/graph.hpp"

// The compiler. Each pass has a file in graph/passes, and they run in the order below.

namespace vtakit::ops {

/// Picks each contraction's schedule once, however often it occurs or is compiled.
class Scheduler {
 public:
  /// `runner` is the device of the chain, if it has one.
  Scheduler(Tuning tuning, const Device* runner) : tuning_(std::move(tuning)), runner_(runner) {}

  const Choice& operator()(const Contraction& contraction, const Hardware& hardware);

 private:
  Tuning tuning_;
  const Device* runner_;
  std::multimap<Index, std::pair<Contraction, Choice>> known_;  // By the output's extents.
};

/// Turns element-wise work from bytes to bytes into a table.
void tabulate(Graph& graph);
/// Joins an element-wise node to the node that makes its operand, if nothing else wants that.
void fuse(Graph& graph);
/// Says how each value lies, spells out the reductions, and repacks a result that is wanted in
/// another way: on the device if it can, and otherwise on the host.
void choose_layouts(Graph& graph);
/// Drops each concatenation or slice that addresses alone can do.
void share_memory(Graph& graph);
/// Begins a new launch wherever the host needs a result.
void split_stages(Graph& graph);
void choose_schedules(Graph& graph, Scheduler& scheduler);
/// Gives weights that are used again, and fit, a slot on chip for each tile.
void keep_weights(Graph& graph);
/// Lets results that nobody keeps take turns in one stretch of memory.
void plan_scratch(Graph& graph);

/// A snapshot of the graph after all of those.
std::shared_ptr<Graph> compile(const Graph& source, Scheduler& scheduler);
/// Gives such a graph addresses, and writes its programs.
Executable lower(const Graph& graph);

}  // namespace vtakit::ops
