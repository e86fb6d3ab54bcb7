#include "session.hpp"

#include <fmt/core.h>

#include "vtakit/isa/files.hpp"

namespace vtakit::capi {

Session::Session(Settings settings)
    : settings_(std::move(settings)),
      device_(open_device(settings_.device)),
      simulation_(dynamic_cast<SimulatedPlatform*>(&device_.platform())) {
  if (!settings_.log.empty() || !settings_.trace.empty() || !settings_.report.empty()) {
    recorder_.emplace(device_);
  }
  if (settings_.record.empty()) return;
  if (simulation_ == nullptr && !settings_.manages_caches) {
    throw Error("on a board, VTAKIT_RECORD needs VTAKIT_CACHES=coherent");
  }
  recording_.emplace(device_.config(), simulation_ != nullptr ? simulation_->dram() : heap_);
}

void* Session::allocate(size_t bytes, bool cached) {
  if (bytes > INT32_MAX)
    throw Error(fmt::format("{} bytes are more than a buffer can hold", bytes));
  const auto whole_pages = size_t(page_above(std::max<size_t>(bytes, 1)));
  return heap_.add(device_.allocate(whole_pages), settings_.manages_caches || !cached);
}

template <class Step>
void Session::attempt(Step step) {
  try {
    step();
  } catch (const Fault&) {
    if (recording_) recording_->after_fault();
    throw;
  }
}

void Session::launch(const Bases& bases, const Launch& instructions) {
  attempt([&] {
    device_.set_bases(bases);
    heap_.flush_managed();
    if (recording_) recording_->before_launch(bases, instructions);
    device_.launch(instructions);
  });
  // A simulation would otherwise stand still while the host goes on, and frees or changes buffers.
  if (simulation_ == nullptr) return;
  drain();
  heap_.invalidate_managed();
}

void Session::drain() {
  attempt([&] { device_.drain(); });
}

void Session::wait() {
  attempt([&] {
    for (const Diagnostic& warning : device_.wait().warnings) {
      fmt::print(stderr, "vtakit: {}\n", to_string(warning));
    }
  });
  if (simulation_ == nullptr) heap_.invalidate_managed();
  if (recording_) recording_->after_finish();
}

void Session::write_outputs() {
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
