#pragma once

#include <functional>

namespace vtakit::cli {

/// Runs a command with what every command gets: a FileLedger, progress, and a message and an exit
/// status for any exception or failed write. With `json`, a failure also prints its object.
int supervise(bool json, const std::function<int()>& command);

}  // namespace vtakit::cli
