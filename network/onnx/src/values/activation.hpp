#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <variant>

#include "values/arrangement.hpp"
#include "vtakit/ops/operators.hpp"

// A quantised model says in what format a result is wanted only after the nodes that compute it.
// So those nodes build up a formula for its real values, and QuantizeLinear puts that on the
// device.

namespace vtakit::onnx {

/// Integers q that mean (q - zero_point) x scale.
struct Format {
  DType type = DType::Int8;
  double scale = 1;
  int64_t zero_point = 0;

  /// Where a real value lies among the integers, before rounding.
  double position(double real) const { return real / scale + double(zero_point); }
  /// The greatest |q - zero_point|.
  double reach() const;

  bool operator==(const Format&) const = default;
};

/// Values on the device.
struct Quantised {
  /// Of any values of the tensor's type.
  Quantised(const ops::Tensor& integers, double own_scale, int64_t own_zero_point);
  Quantised(const ops::Tensor& integers, const Format& format)
      : Quantised(integers, format.scale, format.zero_point) {}

  Format format() const { return {tensor.type(), scale, zero_point}; }
  double magnitude() const { return reach * std::abs(scale); }
  /// Other integers, which mean the same and reach as far.
  Quantised with(const ops::Tensor& integers) const;

  ops::Tensor tensor;
  double scale;
  int64_t zero_point;
  double reach;  ///< No |q - zero_point| is greater.
};

/// An input of the model in floating point. The host will bring it into the format that is wanted.
struct FloatInput {
  size_t index = 0;
};

/// The sum of some stored values, which broadcast, and a number.
struct Sum {
  std::vector<Quantised> terms;
  double offset = 0;
};

/// For each channel, an integer sum of products x scale + bias.
struct SumOfProducts {
  struct Channel {
    double scale = 1;
    double bias = 0;
    double reach = 0;  ///< No |sum| is greater.
  };
  std::function<ops::Tensor(const ops::Epilogue&)> make;
  int32_t zero_point = 0;  ///< Of the data.
  std::vector<Channel> channels;
  size_t channel_axis = 1;
};

/// Values picked from others, as by Concat. It is best to bring those into the format first.
struct Selection {
  std::function<ops::Tensor(const Format&)> make;
  double magnitude = 0;
  bool is_wide = false;  ///< See Activation::is_wide().
};

struct Clip {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
  bool operator==(const Clip&) const = default;
};

/// Which axis most likely lies across the device's lanes. A wrong guess costs only some repacking.
enum class Lanes : uint8_t {
  Any,     ///< The host packs the tensor as it is needed.
  Second,  ///< The channels of an image.
  Last,    ///< The columns of a matrix.
};

/// A tensor of the model that depends on its inputs. Its real values are clip(formula).
struct Activation {
  using Formula = std::variant<FloatInput, Sum, SumOfProducts, Selection>;

  /// Floats, which the model and the device have under one shape.
  Activation(Formula own_formula, const Shape& own_shape, Lanes own_lanes);
  Activation(const Quantised& stored, Lanes own_lanes)
      : Activation(Sum{{stored}}, stored.tensor.shape(), own_lanes) {}

  const Shape& shape() const { return arrangement.shape; }
  /// The values, if there is nothing left to compute.
  const Quantised* stored() const;
  /// How many values the device works on, with those of spare lanes.
  double lane_values() const;
  /// No real value is further from 0.
  double magnitude() const;
  /// Whether 16 bits would keep too little. The worst case of a product is far above its usual one.
  bool is_wide() const;
  /// Whether computing it takes more than a pass over its values.
  bool is_costly() const {
    return std::holds_alternative<SumOfProducts>(formula) ||
           std::holds_alternative<Selection>(formula);
  }
  /// The same tensor of the model, from another formula of the same shape.
  Activation with(Formula other) const;

  Formula formula;
  Clip clip;
  DType type = DType::Float32;  ///< The model's. Its integers are reals like any other.
  Shape device_shape;           ///< Of the formula's result.
  Arrangement arrangement;
  Lanes lanes;
  /// The layer that computes it, until QuantizeLinear ends that.
  std::optional<size_t> layer;
};

}  // namespace vtakit::onnx
