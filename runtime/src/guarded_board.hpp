#pragma once

#include <memory>

#include "vtakit/driver/platform.hpp"

namespace vtakit {

/// Upstream's bitstream behind the checker. It cannot report a fault or be reset, so a launch that
/// it would get wrong throws Fault from the write that starts fetch, which never reaches it.
std::shared_ptr<Platform> guard(std::shared_ptr<Platform> board, std::vector<FaultKind> allowed);

}  // namespace vtakit
