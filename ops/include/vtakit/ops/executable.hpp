#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/isa/design.hpp"
#include "vtakit/isa/program.hpp"
#include "vtakit/ops/layout.hpp"

// What the compiler makes of a chain. It is plain data, and an Executor runs it.

namespace vtakit::ops {

/// The index of a tensor's values, in a graph and in what is compiled from it.
using ValueId = size_t;

/// Who provides a value.
enum class Source : uint8_t { User, Host, Device };

/// The values of a constant.
struct ConstantData {
  View view;
  std::shared_ptr<const Array> owner;  ///< Null if the view is of the caller's memory.
};

/// How the host makes one tensor of another's values. It sees them under a shape, frames that with
/// `fill`, and takes a strided view of the outcome.
///
/// To transpose [2, 3]: seen = [2, 3], extents = [3, 2], strides = [1, 3].
struct Rearrangement {
  Shape seen;
  Shape pad;      ///< Before each axis. Empty for no frame.
  Shape pad_end;  ///< After each axis.
  int64_t fill = 0;

  Shape extents;
  Shape strides;  ///< In values. They may be zero or negative.
  int64_t first = 0;
};

/// Mantissas for which an operator has no true result. A run that meets one fails.
struct DomainCheck {
  Interval outside;
  int fraction_bits = 0;
  std::string operand;  ///< Such as "the divisor".
  std::string advice;   ///< It ends the message.
};

struct Executable {
  /// A stretch of device memory. The programs are written for this address, and an Executor moves
  /// them to wherever its device has room.
  struct Region {
    uint32_t address = 0;
    uint32_t bytes = 0;
  };
  /// A value as it lies in a region of its own.
  struct Copy {
    Layout layout;
    size_t region = 0;
  };
  struct Value {
    Source source = Source::User;
    DType type = DType::Int8;
    Shape shape;
    /// One for each layout that the device reads. A result of the device has one, or none if
    /// nobody will look at it.
    std::vector<Copy> copies;
    std::optional<ConstantData> constant;
  };

  struct HostWork {
    ValueId from = 0;
    ValueId to = 0;
    Rearrangement how;
  };
  /// From this instruction up to the next mark, the program computes these layers together.
  struct Mark {
    uint32_t first_instruction = 0;
    std::vector<size_t> layers;
  };
  /// Work for the host, and then one launch.
  struct Stage {
    std::vector<HostWork> host_work;
    std::optional<Program> program;
    std::vector<Mark> marks;
    std::vector<ValueId> results;  ///< Those that the launch writes to copies.
  };
  struct Check {
    ValueId of = 0;
    DomainCheck domain;
  };

  /// The last region that starts at or before an address, if there is one.
  std::optional<size_t> region_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(regions, address, {}, &Region::address);
    if (after == regions.begin()) return std::nullopt;
    return size_t(after - regions.begin() - 1);
  }

  Design design;
  Target target = Target::Vtakit;
  std::vector<Value> values;
  std::vector<Region> regions;  ///< By rising address.
  /// What the last region holds: small constants of the programs, such as an identity matrix.
  std::vector<int8_t> table;
  std::vector<Stage> stages;
  std::vector<Check> checks;
};

}  // namespace vtakit::ops
