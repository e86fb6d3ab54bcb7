#include "waveform.hpp"

#include <utility>

#include "fst_hooks.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/file_ledger.hpp"
#include "vtakit/support/held_signals.hpp"

namespace vtakit::hw {

namespace fs = std::filesystem;

Waveform::Waveform(const fs::path& file, const std::function<void(VerilatedFstC&)>& connect)
    : file_(fs::absolute(file)) {
  connect(writer_);

  // The writer opens two files by name, and needs the names no more once it has.
  const HeldSignals held;
  const fs::path folder = scratch_beside(fs::temp_directory_path() / "");
  const fs::path temporary = folder / "wave.fst";
  fs::create_directory(folder);
  writer_.open(temporary.c_str());
  recorded_.open(temporary, std::ios::binary);
  fs::remove_all(folder);
  note_loss();
  has_lost_data_ = has_lost_data_ || !writer_.isOpen() || !recorded_;
  if (has_lost_data_) close();
}

Waveform::~Waveform() {
  try {
    close();
  } catch (const std::exception& error) {
    note_late_failure(error.what());
  }
}

void Waveform::note_loss() { has_lost_data_ |= std::exchange(fst_lost_data, false); }

void Waveform::record_half_cycle() {
  constexpr uint64_t kHalfPeriodPs = 5000;
  if (has_lost_data_) return;  // Nothing will be written, and close() will say so.
  writer_.dump(time_ps_ += kHalfPeriodPs);
  note_loss();
}

void Waveform::close() {
  if (file_.empty()) return;
  const fs::path file = std::exchange(file_, {});
  writer_.close();
  note_loss();
  if (has_lost_data_) {
    throw Error("cannot write " + file.string() + ": there is no room for its temporary files");
  }
  write_file(file, [&](std::ostream& out) { out << recorded_.rdbuf(); });
}

}  // namespace vtakit::hw
