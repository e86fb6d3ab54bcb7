#include "cache_upkeep.hpp"

#include "vtakit/driver/launch_contents.hpp"

namespace vtakit::capi {

void CacheUpkeep::before_launch(const Bases& bases, const Launch& launch) {
  used_pages_.add_pages(launch.address, launch.end());
  for_each_transfer(heap_, config_, bases, launch, [&](const LaunchTransfer& transfer) {
    used_pages_.add_pages(transfer.rows.address, transfer.rows.end());
    if (transfer.is_store()) stored_bytes_.add(transfer.rows);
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
