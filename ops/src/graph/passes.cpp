#include "graph/passes.hpp"

namespace vtakit::ops {

std::shared_ptr<Graph> compile(const Graph& source, Scheduler& scheduler) {
  std::shared_ptr<Graph> graph = source.snapshot();
  tabulate(*graph);
  fuse(*graph);
  choose_layouts(*graph);
  share_memory(*graph);
  split_stages(*graph);
  choose_schedules(*graph, scheduler);
  keep_weights(*graph);
  plan_scratch(*graph);
  return graph;
}

}  // namespace vtakit::ops
