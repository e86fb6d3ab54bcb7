#include "cli/progress.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <mutex>
#include <vector>

#include "vtakit/runtime/units.hpp"

namespace vtakit::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Words {
  std::string task;
  std::string stage;
  uint64_t cycle = 0;

  std::string text() const {
    std::vector parts{task, stage, cycle == 0 ? "" : "cycle " + with_commas(cycle)};
    std::erase(parts, "");
    return parts.empty() ? "working" : fmt::format("{}", fmt::join(parts, "; "));
  }
};

std::mutex words_mutex;
Words words;

}  // namespace

void show_task(std::string task) {
  const std::lock_guard lock(words_mutex);
  words = {std::move(task)};
}

void show_stage(std::string_view stage, uint64_t done, uint64_t total) {
  const std::lock_guard lock(words_mutex);
  words.stage =
      total == 1 ? "" : fmt::format("{} {} of {}", stage, with_commas(done), with_commas(total));
  words.cycle = 0;
}

void show_cycle(uint64_t cycle) {
  const std::lock_guard lock(words_mutex);
  words.cycle = cycle;
}

ProgressPrinter::ProgressPrinter() {
  // The thread takes no signal: Ctrl-C must reach the one that may be holding it back.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this] { print_until_ended(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

ProgressPrinter::~ProgressPrinter() {
  {
    const std::lock_guard lock(words_mutex);
    has_ended_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void ProgressPrinter::print_until_ended() {
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(words_mutex);
  const auto ends_within = [&](Clock::duration time) {
    return wake_.wait_for(lock, time, [this] { return has_ended_; });
  };
  while (!ends_within(std::clamp<Clock::duration>((Clock::now() - start) / 5, 2s, 10s))) {
    // A command that waits, for a pager or for the user, must not write over the screen.
    const std::clock_t before = std::clock();
    if (ends_within(100ms)) return;
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) continue;
    std::fputs(fmt::format("[{} s] {}\n", (Clock::now() - start) / 1s, words.text()).c_str(),
               stderr);
  }
}

}  // namespace vtakit::cli
