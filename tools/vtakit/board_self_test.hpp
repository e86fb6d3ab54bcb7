#pragma once

#include <vector>

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/linux_board.hpp"

namespace vtakit::cli {

/// Tests a device from its registers up to the LSTM, and stops at the first stage that fails.
std::vector<BoardFact> self_test(Device& device);

}  // namespace vtakit::cli
