#include "debug_session.hpp"

namespace vtakit::cli {
namespace {

Device open_model(DeviceOptions options, const Config& config) {
  options.design.config = config;
  options.cycle_budget = UINT64_MAX;
  return open_device(options);
}

}  // namespace

DebugSession::DebugSession(Case program, DeviceOptions options)
    : program_(std::move(program)),
      device_(open_model(std::move(options), program_.config)),
      machine_(dynamic_cast<sim::Model&>(device_.platform()).machine()) {
  launch();
}

void DebugSession::launch() {
  const Case::Run& run = program_.runs[run_];
  memory_.write(run);
  device_.set_bases(run.base);
  device_.launch(run.instructions);
  machine_.set_bases(run.base);  // It would read the registers only when time passes.
}

std::optional<sim::Placed> DebugSession::step() {
  while (!has_ended_) {
    const std::optional<sim::Placed> placed = machine_.step();
    if (!placed || machine_.fault().first != FaultKind::None) end_run();
    if (placed || has_ended_) return placed;
    ++run_;
    launch();
  }
  return std::nullopt;
}

void DebugSession::end_run() {
  const Case::Run& run = program_.runs[run_];
  last_queues_ = machine_.describe_queues();
  await_run(program_, run_, device_, result_);
  compare_run(run, run_, memory_, result_);
  has_ended_ = !result_.ok() || run_ + 1 == program_.runs.size();
}

std::string DebugSession::describe_queues() const {
  return has_ended_ ? last_queues_ : machine_.describe_queues();
}

}  // namespace vtakit::cli
