#pragma once

#include <functional>

#include "codegen/contraction.hpp"

namespace vtakit::ops {

/// Calls visit for each schedule worth trying that fits the buffers. Throws Error, naming the
/// buffer, if not even the smallest tile fits.
void for_each_schedule(const Contraction& contraction, const Hardware& hardware,
                       const std::function<void(const Schedule&, const Tiling&)>& visit);

/// Throws Error unless a buffer has room for what an operator needs at least.
void require_room(const Hardware& hardware, Memory buffer, int64_t needed);

}  // namespace vtakit::ops
