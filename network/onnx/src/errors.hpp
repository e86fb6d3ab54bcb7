#pragma once

#include <fmt/core.h>

#include "vtakit/isa/error.hpp"

namespace vtakit::onnx {

/// An operand is in floating point, so quantising the model would help.
class NotQuantised : public Error {
 public:
  using Error::Error;
};

/// The model as a whole is past a limit, so there is no use in looking at further nodes.
class TooLarge : public Error {
 public:
  using Error::Error;
};

template <class Kind = Error, class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw Kind(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace vtakit::onnx
