#include "vtakit/support/held_signals.hpp"

#include <array>
#include <atomic>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

// For each of those, how many objects hold it. It tells our holds from the program's own.
std::array<std::atomic<int>, kEndingSignals.size()> holds;

bool ends_process(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_DFL;
}

}  // namespace

HeldSignals::HeldSignals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigemptyset(&held_);
  for (size_t i = 0; i < kEndingSignals.size(); ++i) {
    if (sigismember(&blocked, kEndingSignals[i]) == 1 || !ends_process(kEndingSignals[i])) continue;
    sigaddset(&held_, kEndingSignals[i]);
    ++holds[i];
  }
  pthread_sigmask(SIG_BLOCK, &held_, nullptr);
}

HeldSignals::~HeldSignals() {
  pthread_sigmask(SIG_UNBLOCK, &held_, nullptr);
  for (size_t i = 0; i < kEndingSignals.size(); ++i) {
    holds[i] -= sigismember(&held_, kEndingSignals[i]);
  }
}

void HeldSignals::stop_if_signalled() {
  sigset_t pending;
  sigpending(&pending);
  for (size_t i = 0; i < kEndingSignals.size(); ++i) {
    if (holds[i] > 0 && sigismember(&pending, kEndingSignals[i]) == 1) throw Error("interrupted");
  }
}

}  // namespace vtakit
