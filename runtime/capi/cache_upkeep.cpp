#include "cache_upkeep.hpp"

#include "vtakit/driver/launch_contents.hpp"

namespace vtakit::capi {

void CacheUpkeep::before_launch(const Bases& bases, const Launch& launch) {
  used_pages_.add_pages(launch.address,
                        launch.address + uint64_t{launch.count} * sizeof(RawInstruction));
  for_each_transfer(heap_, config_, bases, launch, [&](const LaunchTransfer& transfer) {
    const DramRows& rows = transfer.rows;
    used_pages_.add_pages(rows.address, rows.end());
    for (uint32_t row = 0; transfer.is_store() && row < rows.count; ++row) {
      const uint64_t address = rows.address + row * rows.stride;
      stored_bytes_.add(address, address + rows.row_bytes);
    }
  });
  for (const auto& [end, begin] : used_pages_.by_end()) heap_.flush_managed(begin, end);
}

void CacheUpkeep::publish_stores() const {
  for (const auto& [end, begin] : stored_bytes_.by_end()) heap_.invalidate_managed(begin, end);
}

void CacheUpkeep::after_run() {
  publish_stores();
  used_pages_ = stored_bytes_ = {};
}

}  // namespace vtakit::capi
