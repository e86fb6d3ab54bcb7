#pragma once

#include <functional>

#include "codegen/contraction.hpp"

namespace vtakit::ops {

/// Calls visit for each schedule worth trying that fits the buffers. Throws Error, naming the
/// buffer, if not even the smallest tile fits.
void for_each_schedule(const Contraction& contraction, const Hardware& hardware,
                       const std::function<void(const Schedule&, const Tiling&)>& visit);

}  // namespace vtakit::ops
