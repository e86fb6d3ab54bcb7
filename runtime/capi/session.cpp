#include "session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "vtakit/isa/files.hpp"
#include "vtakit/sim/model.hpp"

namespace vtakit::capi {

Session::Session(Settings settings)
    : settings_(std::move(settings)),
      device_(open_device(settings_.device)),
      simulation_(dynamic_cast<SimulatedPlatform*>(&device_.platform())) {
  if (simulation_ == nullptr || !settings_.device.simulation.coherent) {
    upkeep_.emplace(device_.config(), heap_);
  }
  if (!settings_.log.empty() || !settings_.trace.empty() || !settings_.report.empty()) {
    recorder_.emplace(device_);
  }
  if (settings_.record.empty()) return;
  recording_.emplace(device_.config(), simulation_ != nullptr ? simulation_->dram() : heap_);
}

void* Session::allocate(size_t bytes, bool cached) {
  if (bytes > INT32_MAX)
    throw Error(fmt::format("{} bytes are more than a buffer can hold", bytes));
  const auto whole_pages = size_t(page_above(std::max<size_t>(bytes, 1)));
  // A board cannot tell that a flush is missing, so there the library never counts on one.
  const bool is_left_to_program =
      cached && simulation_ != nullptr && !settings_.device.simulation.coherent;
  return heap_.add(device_.allocate(whole_pages), !is_left_to_program);
}

void Session::flush(const void* pointer, size_t bytes) {
  const Heap::Place place = heap_.at(pointer);
  if (!place.managed) place.buffer.flush(place.offset, std::min(bytes, place.bytes_left()));
}

void Session::invalidate(const void* pointer, size_t bytes) {
  const Heap::Place place = heap_.at(pointer);
  // A managed buffer may hold writes that are not flushed yet, and lacks at most the stores of a
  // launch that the host has not waited for.
  if (!place.managed) {
    place.buffer.invalidate(place.offset, std::min(bytes, place.bytes_left()));
  } else if (in_flight_ && upkeep_) {
    upkeep_->publish_stores();
  }
}

template <class Action>
void Session::attempt(Action action) {
  try {
    action();
  } catch (const Fault&) {
    in_flight_ = false;
    if (upkeep_) upkeep_->after_run();
    if (recording_) recording_->after_fault();
    throw;
  }
}

void Session::launch(const Bases& bases, const Launch& instructions) {
  drain();
  launcher_ = getpid();
  attempt([&] {
    device_.set_bases(bases);
    if (upkeep_) upkeep_->before_launch(bases, instructions);
    if (recording_) recording_->before_launch(bases, instructions);
    device_.launch(instructions);
  });
  in_flight_ = true;
  // A simulation would otherwise stand still while the host goes on, and frees or changes buffers.
  if (simulation_ != nullptr) drain();
}

void Session::drain() {
  attempt([&] { device_.drain(); });
  if (std::exchange(in_flight_, false) && upkeep_) upkeep_->publish_stores();
}

void Session::wait() {
  attempt([&] {
    const RunResult result = device_.wait();
    counters_ += result.counters;
    for (const Diagnostic& warning : result.warnings) {
      fmt::print(stderr, "vtakit: {}\n", to_string(warning));
    }
  });
  in_flight_ = false;
  if (upkeep_) upkeep_->after_run();
  if (recording_) recording_->after_finish();
}

void Session::skip_values(bool skip) {
  auto* model = dynamic_cast<sim::Model*>(simulation_);
  if (skip && model == nullptr) throw Error("only the model can skip: set VTAKIT_BACKEND=sim");
  if (skip && recording_) throw Error("a skipped run would not replay: unset VTAKIT_RECORD");
  if (model != nullptr) model->machine().skip_values(skip);
}

void Session::write_outputs() {
  if (launcher_ != getpid()) return;
  if (simulation_ != nullptr) simulation_->close_wave();
  if (recording_ && !recording_->result().runs.empty()) {
    write_case(recording_->result(), settings_.record);
  }
  if (!recorder_) return;
  const Profile profile = recorder_->take();
  const auto write = [](const std::filesystem::path& file, const auto& content) {
    if (!file.empty()) write_file(file, content);
  };
  write(settings_.log, [&](std::ostream& out) { write_log(out, profile); });
  write(settings_.trace, [&](std::ostream& out) { write_trace(out, profile); });
  write(settings_.report, [&](std::ostream& out) { write_report(out, profile, "libvta session"); });
}

}  // namespace vtakit::capi
