#include "recording.hpp"

#include <utility>

#include "vtakit/driver/launch_contents.hpp"
#include "vtakit/isa/transfer_rows.hpp"

namespace vtakit::capi {

// Neighbouring pages become one blob.
std::vector<Blob> Recording::read_pages(const Spans& pages, bool only_changed) {
  std::vector<Blob> blobs;
  Page page(kPageBytes);
  for (const auto& [end, begin] : pages.by_end()) {
    std::vector<std::byte> run;
    const uint64_t last = std::min(end, uint64_t{1} << 32);
    for (uint64_t address = begin; address <= last; address += kPageBytes) {
      if (address != last && dram_.read(address, page) &&
          (std::exchange(known_[address], page) != page || !only_changed)) {
        run.insert(run.end(), page.begin(), page.end());
      } else if (!run.empty()) {
        const auto first = uint32_t(address - run.size());
        blobs.emplace_back(first, std::exchange(run, {}));
      }
    }
  }
  return blobs;
}

void Recording::before_launch(const Bases& bases, const Launch& launch) {
  if (has_ended_) return;
  for_each_instruction(dram_, launch, [&](uint32_t /*index*/, const RawInstruction& raw) {
    const auto rows = rows_of(raw, case_.config, bases);
    if (!rows) return;
    used_.add_pages(rows->address, rows->end());
    if (opcode_of(raw) == Opcode::Store) stored_.add_pages(rows->address, rows->end());
  });
  used_.add_pages(launch.address, launch.end());
  case_.runs.push_back({read_pages(used_, true), bases, launch, {}, false});
}

void Recording::after_finish() {
  if (has_ended_) return;
  case_.runs.back().wait = true;
  case_.runs.back().expect = read_pages(stored_, false);
  used_ = stored_ = {};
}

void Recording::after_fault() {
  if (!std::exchange(has_ended_, true) && !case_.runs.empty()) case_.runs.back().wait = true;
}

}  // namespace vtakit::capi
