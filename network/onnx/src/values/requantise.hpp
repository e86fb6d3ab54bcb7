#pragma once

#include "values/activation.hpp"
#include "values/halves.hpp"

// The operators that give a formula's clipped values in a format, with one rounding.

namespace vtakit::onnx {

ops::Tensor requantise(const Sum& sum, const Clip& clip, const Format& format, EvenHalves wanted);
ops::Tensor requantise(const SumOfProducts& product, const Clip& clip, const Format& format,
                       EvenHalves wanted, ops::Chain& chain);

}  // namespace vtakit::onnx
