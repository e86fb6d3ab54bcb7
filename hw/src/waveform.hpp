#pragma once

#include <verilated_fst_c.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>

namespace vtakit::hw {

/// An FST waveform on its way to a file. Verilator's writer deletes whatever has the name that it
/// is given, and seeks, so it gets a temporary file, which close() passes to write_file().
class Waveform {
 public:
  /// `connect` gives the writer its signals. Throws Error.
  Waveform(const std::filesystem::path& file, const std::function<void(VerilatedFstC&)>& connect);
  Waveform(const Waveform&) = delete;
  Waveform& operator=(const Waveform&) = delete;
  ~Waveform();

  void record_half_cycle();
  /// Throws Error.
  void close();

 private:
  void note_loss();

  std::filesystem::path file_;  // Absolute, in case the current folder changes. Empty once closed.
  VerilatedFstC writer_;
  std::ifstream recorded_;  // The temporary file, which no longer has a name.
  uint64_t time_ps_ = 0;
  bool has_lost_data_ = false;
};

}  // namespace vtakit::hw
