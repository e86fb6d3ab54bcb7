#pragma once

#include "vtakit/driver/device.hpp"

namespace vtakit {

/// Throws Error unless upstream's core shows that it decodes today's encoding, HW_VER 0.0.2. What
/// it is made to run moves no data and no token in either encoding.
void require_current_encoding(Device& upstream);

}  // namespace vtakit
