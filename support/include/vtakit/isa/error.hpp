#pragma once

#include <stdexcept>

namespace vtakit {

/// Bad input or a misused call. The message names the cause and the place.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace vtakit
