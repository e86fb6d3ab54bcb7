#include "vtakit/isa/strips.hpp"

#include <algorithm>
#include <span>

namespace vtakit {
namespace {

class StripWalker {
 public:
  StripWalker(const BlockedTensor& tensor, const std::function<void(const Strips&)>& visit)
      : height_(tensor.block_rows), width_(tensor.block_columns), visit_(visit) {
    for (const auto& [role, extent, host_stride] : tensor.axes) {
      if (role == AxisRole::Diagonal) diagonal_ = {extent, host_stride};
    }
    int64_t lanes = height_ * width_;
    for (auto axis = tensor.axes.rbegin(); axis != tensor.axes.rend(); ++axis) {
      lanes *= add(axis->role, {axis->extent, axis->host_stride, lanes});
    }
  }

  void walk() const { walk(plain_.size(), 0, 0); }

 private:
  // An axis, with its strides on the host and from one element to the next.
  struct Sweep {
    int64_t count = 1;
    int64_t host = 0;
    int64_t lanes = 0;
  };

  // Returns how many elements lie along the axis.
  int64_t add(AxisRole role, const Sweep& axis) {
    if (role == AxisRole::Diagonal) return 1;
    if (role != AxisRole::Plain) {
      (role == AxisRole::Row ? rows_ : columns_) = axis;
      const int64_t block = role == AxisRole::Row ? height_ : width_;
      return (diagonal_.count * axis.count + block - 1) / block;
    }
    const auto continues = [&](const Sweep& inner) {
      return axis.host == inner.count * inner.host && axis.lanes == inner.count * inner.lanes;
    };
    if (!plain_.empty() && continues(plain_.back())) {
      plain_.back().count *= axis.count;
    } else if (axis.count != 1) {
      plain_.push_back(axis);
    }
    return axis.count;
  }

  // Loops over the first `axes` plain axes but the innermost, along which Strips repeat.
  void walk(size_t axes, int64_t host, int64_t lane) const {
    if (axes > 1) {
      const Sweep& axis = plain_[axes - 1];
      for (int64_t i = 0; i < axis.count; ++i) {
        walk(axes - 1, host + i * axis.host, lane + i * axis.lanes);
      }
      return;
    }
    for (int64_t i = 0; i < diagonal_.count; ++i) {
      // A panel of rows at a time, so that a transposed matrix is read in whole cache lines.
      for (int64_t top = 0; top < rows_.count; top += kPanelRows) {
        walk_panel(top, i, host + i * diagonal_.host, lane);
      }
    }
  }

  void walk_panel(int64_t top, int64_t along_diagonal, int64_t host, int64_t lane) const {
    for (int64_t column = 0; column < columns_.count;) {
      const int64_t packed_column = along_diagonal * columns_.count + column;
      const int64_t columns_left = columns_.count - column;
      const int64_t length = std::min(columns_left, width_ - packed_column % width_);
      // A plain matrix has no other axis to repeat along than the blocks of a row.
      const bool spans_blocks = plain_.empty() && length == width_;
      const int64_t blocks = spans_blocks ? std::min(columns_left / width_, kBlocksAtOnce) : 1;
      const Sweep repeat =
          plain_.empty() ? Sweep{blocks, width_ * columns_.host, columns_.lanes} : plain_.front();

      Strips strips{.length = length,
                    .host_step = columns_.host,
                    .count = repeat.count,
                    .host_stride = repeat.host,
                    .lane_stride = repeat.lanes};
      const int64_t first_lane =
          lane + packed_column / width_ * columns_.lanes + packed_column % width_;
      for (int64_t row = top; row < std::min(rows_.count, top + kPanelRows); ++row) {
        const int64_t packed_row = along_diagonal * rows_.count + row;
        strips.host = host + row * rows_.host + column * columns_.host;
        strips.lane =
            first_lane + packed_row / height_ * rows_.lanes + packed_row % height_ * width_;
        visit_(strips);
      }
      column += blocks * length;
    }
  }

  static constexpr int64_t kPanelRows = 64;
  static constexpr int64_t kBlocksAtOnce = 16;

  int64_t height_;
  int64_t width_;
  const std::function<void(const Strips&)>& visit_;
  Sweep rows_;
  Sweep columns_;
  Sweep diagonal_;
  std::vector<Sweep> plain_;  // The innermost first.
};

}  // namespace

void for_each_strips(const BlockedTensor& tensor, const std::function<void(const Strips&)>& visit) {
  StripWalker(tensor, visit).walk();
}

}  // namespace vtakit
