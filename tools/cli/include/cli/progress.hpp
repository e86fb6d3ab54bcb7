#pragma once

#include <condition_variable>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>

// A command that computes for more than two seconds says so on standard error, every few seconds:
//
//     [12 s] layer 2 of 50; measuring 7 of 24; cycle 1,048,576
//
// That takes no effort from the command, which may add the words, from any thread.

namespace vtakit::cli {

/// The outermost part of the line: what the command is at. It clears the other parts.
void show_task(std::string task);
/// "`stage` `done` of `total`", within the task. It serves as an ops::Progress.
void show_stage(std::string_view stage, uint64_t done, uint64_t total);
/// Of a simulation, within the stage. It serves as DeviceOptions::progress.
void show_cycle(uint64_t cycle);

/// Prints those lines while it exists.
class ProgressPrinter {
 public:
  ProgressPrinter();
  ProgressPrinter(const ProgressPrinter&) = delete;
  ProgressPrinter& operator=(const ProgressPrinter&) = delete;
  ~ProgressPrinter();

 private:
  void print_until_ended();

  std::condition_variable wake_;
  bool has_ended_ = false;
  std::thread thread_;
};

}  // namespace vtakit::cli
